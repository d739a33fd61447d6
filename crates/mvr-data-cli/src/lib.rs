//! The `mvrdata` command as a function, for its binary and for the Python package. It is not a stable API.

mod commands;
mod display;
mod outcome;
mod subcommand;
mod terminal;
#[cfg(test)]
mod tests;

use std::ffi::OsString;

use commands::Commands;
use mvr_data::error::{catch_bugs, record_panics};
use mvr_data::spelling::Spelling;
use mvr_data::{Error, ErrorKind, Notice};
use mvr_data_exchange::Host;
use outcome::{Outcome, to_stderr};

/// The manual's Rust samples are compiled here, since this crate depends on all the libraries.
#[cfg(doctest)]
#[doc = concat!(include_str!("../../../README.md"), include_str!("../../../docs/rust.md"))]
struct Samples;

const FAILED_CHECK: u8 = 1;
const BAD_INPUT: u8 = 2;
/// `EX_SOFTWARE` in sysexits.h.
const INTERNAL_ERROR: u8 = 70;

/// Runs a command line, whose first argument is the program's name, and returns the exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>, host: Host<'_>) -> u8 {
    let commands = Commands::new();
    let matches = match commands.parser().try_get_matches_from(arguments) {
        Ok(matches) => matches,
        Err(usage) => {
            // If printing fails, there is nowhere to report that.
            let _ = usage.print();
            return if usage.use_stderr() { BAD_INPUT } else { 0 };
        }
    };
    record_panics();
    // Inside Python, messages otherwise name arguments.
    let earlier_spelling = Spelling::Flags.apply();
    let host = Host { announce: Some(&announce), ..host };
    let (result, signal) = terminal::supervise(|| catch_bugs(|| commands.run(&matches, &host)));
    let code = match (result, signal) {
        (Ok(outcome), _) => match outcome.print() {
            Ok(_) if outcome.failed => FAILED_CHECK,
            Ok(_) => 0,
            Err(error) => report_error(&error),
        },
        (Err(_), Some(signal)) => {
            to_stderr("interrupted");
            128 + signal
        }
        (Err(error), None) => report_error(&error),
    };
    earlier_spelling.apply();
    code
}

fn announce(lines: Vec<String>, warnings: Vec<Notice>) -> Result<(), Error> {
    let mut outcome = Outcome { warnings, ..Outcome::default() };
    lines.iter().for_each(|line| outcome.line(line));
    outcome.print().map(drop)
}

fn report_error(error: &Error) -> u8 {
    // An error of several doubts has a line for each.
    for line in error.to_string().lines() {
        to_stderr(&format!("error: {line}"));
    }
    exit_code(error.kind())
}

fn exit_code(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Damaged | ErrorKind::Incomplete => FAILED_CHECK,
        ErrorKind::Internal => INTERNAL_ERROR,
        _ => BAD_INPUT,
    }
}
