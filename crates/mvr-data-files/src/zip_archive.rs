//! Reading zip archives, for npz files and zipped collections.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use mvr_data::{Error, Result};
use zip::ZipArchive;
use zip::result::ZipError;

pub(crate) fn zip_error(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => Error::from_decoder(error),
        other => Error::invalid(format!("cannot be read as a zip archive: {other}")),
    }
}

pub(crate) fn open_zip(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path)?)).map_err(zip_error)
}

/// Fails if a member is longer than its archive declares, since the limit was checked against that.
pub(crate) struct ExactMember<R> {
    bytes: R,
    left: u64,
}

impl<R> ExactMember<R> {
    pub(crate) fn new(bytes: R, declared_bytes: u64) -> Self {
        // One byte more, so that the end is reached and the CRC is checked.
        Self { bytes, left: declared_bytes.saturating_add(1) }
    }
}

impl<R: std::io::Read> std::io::Read for ExactMember<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.left = self.left.saturating_sub(length as u64);
        if self.left == 0 {
            return Err(Error::invalid("is longer than its archive declares").into());
        }
        Ok(length)
    }
}
