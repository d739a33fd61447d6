//! Every read of a package's files. Nothing here follows a link or blocks on a special file.

use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags};

use crate::error::{Error, InFile, Result};
use crate::format::RuleCode;

/// The root as an absolute path without links.
pub fn canonical_root(root: &Path) -> Result<PathBuf> {
    let canonical = root.canonicalize().in_file(root)?;
    if !canonical.is_dir() {
        return Err(Error::invalid("a package is a folder; unpack an archive first").in_file(root));
    }
    Ok(canonical)
}

pub(crate) fn unsafe_link(path: &Path) -> Error {
    Error::broken(RuleCode::LinkUnsafe, "is a symbolic link; replace it with a copy of its target").in_file(path)
}

/// What is at `relative`, if anything. A link there or on the way there is an error.
pub(crate) fn file_type(root: &Path, relative: &str) -> Result<Option<FileType>> {
    let mut path = root.to_path_buf();
    let mut found = None;
    for part in relative.split('/') {
        path.push(part);
        match fs::symlink_metadata(&path) {
            Ok(metadata) if metadata.is_symlink() => return Err(unsafe_link(&path)),
            Ok(metadata) => found = Some(metadata.file_type()),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            Err(error) => return Err(error).in_file(&path),
        }
    }
    Ok(found)
}

/// Opens a regular file, whose folder the caller has already checked, and gives its length.
pub fn open(path: &Path) -> Result<(File, u64)> {
    open_in(CWD, path, || path.into())
}

/// Opens many files, and looks a folder up only when it is not the last file's.
pub(crate) struct Opener<'a> {
    root: &'a Path,
    folder: Option<(&'a str, File)>,
}

impl<'a> Opener<'a> {
    pub(crate) fn new(root: &'a Path) -> Self {
        Self { root, folder: None }
    }

    /// As [`open`].
    pub(crate) fn open(&mut self, relative: &'a str) -> Result<(File, u64)> {
        let (root, (folder, name)) = (self.root, relative.rsplit_once('/').unwrap_or(("", relative)));
        let opened = match self.folder.take().filter(|(last, _)| *last == folder) {
            Some(opened) => opened,
            None => (folder, File::open(root.join(folder).join("")).in_file(root.join(folder))?),
        };
        open_in(self.folder.insert(opened).1.as_fd(), Path::new(name), || root.join(relative))
    }
}

fn open_in(folder: BorrowedFd<'_>, name: &Path, path: impl Fn() -> PathBuf) -> Result<(File, u64)> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::openat(folder, name, flags, Mode::empty()).map_err(|errno| match errno {
        rustix::io::Errno::LOOP => unsafe_link(&path()),
        other => Error::from(io::Error::from(other)).in_file(path()),
    })?);
    let metadata = file.metadata().map_err(|error| Error::from(error).in_file(path()))?;
    if !metadata.is_file() {
        return Err(Error::invalid("is not a regular file").in_file(path()));
    }
    Ok((file, metadata.len()))
}

/// Opens the regular file at `relative`, if there is one.
pub(crate) fn open_within(root: &Path, relative: &str) -> Result<Option<File>> {
    match file_type(root, relative)? {
        Some(found) if found.is_file() => Ok(Some(open(&root.join(relative))?.0)),
        _ => Ok(None),
    }
}

/// The first `most` bytes of the regular file at `relative`, if there is one.
pub(crate) fn read_within(root: &Path, relative: &str, most: u64) -> Result<Option<Vec<u8>>> {
    let Some(file) = open_within(root, relative)? else { return Ok(None) };
    let mut bytes = Vec::new();
    file.take(most).read_to_end(&mut bytes).in_file(root.join(relative))?;
    Ok(Some(bytes))
}

/// A path from an error, as the package itself names it.
pub fn relative<'a>(root: &Path, path: &'a str) -> &'a str {
    path.strip_prefix(&*root.to_string_lossy()).map_or(path, |rest| rest.trim_start_matches('/'))
}
