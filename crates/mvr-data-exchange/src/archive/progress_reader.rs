//! A reader that reports progress.

use std::io::{self, Read};

use mvr_data::progress;

/// Reports the bytes that are read as progress, and fails when the work is cancelled.
pub(super) struct ProgressReader<R>(pub(super) R);

impl<R: Read> Read for ProgressReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        progress::advance(length as u64)?;
        Ok(length)
    }
}
