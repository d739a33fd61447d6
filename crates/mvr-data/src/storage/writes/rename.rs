//! Renames.

use std::path::Path;
use std::{fs, io};

use super::step::{Step, is_unsupported, step};
use crate::error::{Error, ErrorKind, InFile, Result};

/// Renames, replacing a file at `to`.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    step(Step::Rename, to, || fs::rename(from, to)).in_file(to)
}

/// The error for a target that is taken.
pub fn already_exists(path: &Path) -> Error {
    Error::new(ErrorKind::AlreadyExists, "already exists and is never replaced; remove it or choose another name")
        .in_file(path)
}

/// Renames, unless something is at `to`.
pub fn rename_without_replacing(from: &Path, to: &Path) -> Result<()> {
    let result = step(Step::Rename, to, || match rename_with_noreplace(from, to) {
        Err(error) if is_unsupported(&error) => rename_without_noreplace(from, to),
        result => result,
    });
    result.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists | io::ErrorKind::DirectoryNotEmpty => already_exists(to),
        _ => Error::from(error).in_file(to),
    })
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn rename_with_noreplace(from: &Path, to: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn rename_with_noreplace(_from: &Path, _to: &Path) -> io::Result<()> {
    Err(io::Error::from_raw_os_error(libc::ENOSYS))
}

/// Renames without `NOREPLACE`, for NFS, object stores and the BSDs. A link fails if its name is taken, and a folder
/// can replace only an empty one.
fn rename_without_noreplace(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() && fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    match to.symlink_metadata() {
        Ok(_) => Err(io::ErrorKind::AlreadyExists.into()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => fs::rename(from, to),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fallback_rename_moves_but_never_replaces() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        for name in ["package", "empty"] {
            fs::create_dir(at(name)).unwrap();
        }
        fs::write(at("new"), "new").unwrap();
        fs::write(at("old"), "old").unwrap();
        assert!(rename_without_noreplace(&at("package"), &at("empty")).is_err());
        assert!(rename_without_noreplace(&at("new"), &at("old")).is_err());
        rename_without_noreplace(&at("package"), &at("moved")).unwrap();
        rename_without_noreplace(&at("new"), &at("free")).unwrap();
        assert!(at("moved").is_dir());
        assert_eq!([fs::read(at("old")).unwrap(), fs::read(at("free")).unwrap()], [b"old", b"new"]);
    }
}
