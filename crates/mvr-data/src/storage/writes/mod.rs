//! Every write, sync, rename and removal. They all pass through one observer, so that tests can fail each in turn.

mod file;
mod rename;
mod sync;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) use file::link;
pub use file::{NewFile, write_file};
pub use rename::{already_exists, rename, rename_without_replacing};
pub use sync::{sync, sync_tree};

use crate::error::{InFile, Result};

/// A kind of change to the disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Step {
    Create,
    Write,
    Close,
    Sync,
    SyncAll,
    Rename,
    RemoveFolder,
}

type Observer = fn(Step, &Path) -> io::Result<()>;

static OBSERVER: OnceLock<Observer> = OnceLock::new();

/// For tests: `observer` sees each step of this process before it is taken, and can fail it.
pub fn observe(observer: Observer) {
    OBSERVER.get_or_init(|| observer);
}

fn step<T>(step: Step, path: &Path, act: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    if let Some(observer) = OBSERVER.get() {
        observer(step, path)?;
    }
    act()
}

/// Whether the file system does not offer the call at all, as opposed to having failed at it.
fn is_unsupported(error: &io::Error) -> bool {
    let numbers = [libc::EINVAL, libc::ENOSYS, libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOTTY];
    error.raw_os_error().is_some_and(|number| numbers.contains(&number))
}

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
