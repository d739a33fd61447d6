//! Hashes a few large files on one thread, beside other work.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::hash::{hash_file, read_buffer};
use super::lanes::{Messages, best_arch, hash_in_lanes};
use crate::error::Result;
use crate::format::names::Digest;
use crate::{files, progress};

/// How many files are worth waiting for. In lanes, eight take about as long as one alone.
pub(crate) fn files_at_once() -> usize {
    if best_arch().is_some() { 8 } else { 1 }
}

struct Files<'a> {
    paths: &'a [PathBuf],
    digests: Vec<Digest>,
}

impl Messages for Files<'_> {
    type Reader = File;

    fn open_next(&mut self) -> Result<Option<(usize, File, u64)>> {
        let number = self.digests.len();
        let Some(path) = self.paths.get(number) else { return Ok(None) };
        self.digests.push(Digest::default());
        files::open(path).map(|(file, length)| Some((number, file, length)))
    }

    fn on_read(&mut self, _: usize, bytes: std::io::Result<u64>) -> Result<()> {
        bytes?;
        progress::check_cancelled()
    }

    fn finish(&mut self, number: usize, digest: Option<Digest>) -> Result<()> {
        self.digests[number] = digest.map_or_else(|| hash_alone(&self.paths[number]), Ok)?;
        Ok(())
    }
}

fn hash_alone(path: &Path) -> Result<Digest> {
    hash_file(files::open(path)?, &mut read_buffer(), |_| progress::check_cancelled())
}

pub(crate) fn hash_together(paths: &[PathBuf]) -> Result<Vec<Digest>> {
    let Some(arch) = best_arch() else { return paths.iter().map(|path| hash_alone(path)).collect() };
    let mut files = Files { paths, digests: Vec::new() };
    hash_in_lanes(arch, paths.len(), &mut files).map(|()| files.digests)
}
