//! The `mvrdata` command as a function, for its binary and for the Python package. It is no API of its own.

mod arguments;
mod commands;
mod outcome;
mod terminal;

use std::ffi::OsString;
use std::io::Write;

use clap::Parser;
pub use commands::{Cli, Encoder, ModelLoader};
use mvr_data::internal::errors::{catch_bugs, record_panics};
use mvr_data::internal::spelling::Spelling;
use mvr_data::{Error, ErrorKind};
use outcome::Outcome;

/// The manual's Rust samples are compiled here, where all three libraries are at hand.
#[cfg(doctest)]
#[doc = concat!(include_str!("../../../README.md"), include_str!("../../../docs/rust.md"))]
struct Samples;

const FAILED_CHECK: u8 = 1;
const BAD_INPUT: u8 = 2;
/// `EX_SOFTWARE` in sysexits.h.
const INTERNAL_ERROR: u8 = 70;

/// Runs a command line, the program's name first, and gives the exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>, models: Option<ModelLoader<'_>>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            let _nowhere_to_report = usage.print();
            return if usage.use_stderr() { BAD_INPUT } else { 0 };
        }
    };
    record_panics();
    // Inside Python, messages otherwise name arguments.
    let earlier_spelling = Spelling::Flags.apply();
    let ending = terminal::supervise(|| catch_bugs(|| cli.execute(models)));
    earlier_spelling.apply();
    match ending {
        (Ok(outcome), _) => print(&outcome).unwrap_or_else(|error| fail(&error)),
        (Err(_), Some(signal)) => {
            to_stderr("interrupted");
            128 + signal
        }
        (Err(error), None) => fail(&error),
    }
}

fn print(outcome: &Outcome) -> Result<u8, Error> {
    outcome.warnings.iter().for_each(|warning| to_stderr(&format!("warning: {warning}")));
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(outcome.text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::from(error).in_file("standard output"))
        }
        _ => Ok(if outcome.failed { FAILED_CHECK } else { 0 }),
    }
}

fn fail(error: &Error) -> u8 {
    to_stderr(&format!("error: {error}"));
    match error.kind() {
        ErrorKind::Damaged | ErrorKind::Incomplete => FAILED_CHECK,
        ErrorKind::Internal => INTERNAL_ERROR,
        _ => BAD_INPUT,
    }
}

fn to_stderr(line: &str) {
    let _nowhere_to_report = writeln!(std::io::stderr(), "{line}");
}
