//! Creating and removing folders and files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::step::{Step, step};
use crate::error::{InFile, Result};

/// Creates a folder and its missing parents.
pub fn create_folder(path: &Path) -> Result<()> {
    step(Step::Create, path, || fs::create_dir_all(path)).in_file(path)
}

/// Creates a folder in `parent` whose name starts with `prefix`.
pub(crate) fn create_unique_folder(parent: &Path, prefix: &str) -> Result<PathBuf> {
    let create = || tempfile::Builder::new().prefix(prefix).make_in(parent, |path| fs::create_dir(path));
    let temporary = step(Step::Create, parent, create).in_file(parent)?;
    let ((), path) = temporary.keep().map_err(io::Error::from)?;
    Ok(path)
}

/// Removes a file, if it is there.
pub fn remove_file(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error).in_file(path),
        _ => Ok(()),
    }
}

/// Removes a folder with all that it holds. On NFS, that fails while a file in it is open or mapped.
pub fn remove_folder(path: &Path) -> Result<()> {
    step(Step::RemoveFolder, path, || fs::remove_dir_all(path)).in_file(path)
}

/// The bytes that can still be written to the file system that holds `folder`, if it says.
pub fn free_bytes(folder: &Path) -> Option<u64> {
    let space = rustix::fs::statvfs(folder).ok()?;
    // Some FUSE file systems report a size of zero.
    (space.f_blocks > 0).then(|| space.f_bavail.saturating_mul(space.f_frsize))
}
