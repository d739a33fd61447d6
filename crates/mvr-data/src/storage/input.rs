//! Reads a file that the user names, outside any package.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{InFile, Result};

/// The first `most` bytes of a file.
pub(crate) fn read_file_start(path: &Path, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path).in_file(path)?.take(most).read_to_end(&mut bytes).in_file(path)?;
    Ok(bytes)
}
