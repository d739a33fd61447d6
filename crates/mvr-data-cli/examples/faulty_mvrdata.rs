//! `mvrdata` on a disk that fails on request, for the fault tests.
//!
//! It prints each step that changes the disk. `FAULT` is `once`, `full` or `kill`, and `FAULT_AT` the step's number.
//! With `FAULT=nfs`, a folder cannot be removed while this process has a file in it open or mapped.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::{fs, io};

use mvr_data::storage::writes::{self, Step};
use mvr_data::{Matrix, Result};
use mvr_data_exchange::{Encoder, Host, LoadModel, Model, ModelRequest};

const EIO: i32 = 5;
const EBUSY: i32 = 16;
const ENOSPC: i32 = 28;

fn has_open_file_in(folder: &Path) -> io::Result<bool> {
    let is_mapped = fs::read_to_string("/proc/self/maps")?.contains(&format!("{}/", folder.display()));
    let mut open_files = fs::read_dir("/proc/self/fd")?.flatten().filter_map(|entry| entry.path().read_link().ok());
    Ok(is_mapped || open_files.any(|file| file.starts_with(folder)))
}

fn before(step: Step, path: &Path) -> io::Result<()> {
    static STEPS: AtomicUsize = AtomicUsize::new(0);
    if step == Step::RemoveFolder {
        // Not counted, since a command may succeed though it cannot clear up.
        let is_refused = std::env::var("FAULT").as_deref() == Ok("nfs") && has_open_file_in(path)?;
        return if is_refused { Err(io::Error::from_raw_os_error(EBUSY)) } else { Ok(()) };
    }
    let number = STEPS.fetch_add(1, SeqCst);
    println!("step\t{step:?}\t{}", path.display());
    let first = std::env::var("FAULT_AT").ok().and_then(|text| text.parse().ok()).unwrap_or(usize::MAX);
    match std::env::var("FAULT").as_deref() {
        Ok("once") if number == first => Err(io::Error::from_raw_os_error(EIO)),
        Ok("full") if number >= first => Err(io::Error::from_raw_os_error(ENOSPC)),
        Ok("kill") if number >= first => Command::new("sh").args(["-c", "kill -9 $PPID"]).status().map(drop),
        _ => Ok(()),
    }
}

fn length_model(_request: &ModelRequest<'_>) -> Result<Model> {
    let encode = Encoder(Box::new(|objects, _role, encoded| {
        objects.iter().try_for_each(|object| encoded.push(Matrix::new(&[1.0 + object.text()?.len() as f32], 1)?))
    }));
    let encode_questions = Box::new(|_: &[String], _: &mut _| Ok(()));
    Ok(Model { encode, encode_questions, count_long: Box::new(|_, _| Ok(0)), settings: None, library: None })
}

fn main() -> ExitCode {
    writes::observe(before);
    let load_model: LoadModel = Arc::new(length_model);
    mvr_data_cli::run(std::env::args_os(), Host { load_model: Some(&load_model), ..Default::default() }).into()
}
