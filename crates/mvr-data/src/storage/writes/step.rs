//! The observer through which every change to the disk passes.

use std::io;
use std::path::Path;
use std::sync::OnceLock;

/// A kind of change to the disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Creating a file, a link or a folder.
    Create,
    /// Writing to a file.
    Write,
    /// Closing a file.
    Close,
    /// Syncing one file or folder.
    Sync,
    /// Syncing a whole file system.
    SyncAll,
    /// Renaming a file or folder.
    Rename,
    /// Removing a folder with all that it holds.
    RemoveFolder,
}

type Observer = fn(Step, &Path) -> io::Result<()>;

static OBSERVER: OnceLock<Observer> = OnceLock::new();

/// For tests: `observer` sees each step of this process before it is taken, and can fail it.
pub fn observe(observer: Observer) {
    OBSERVER.get_or_init(|| observer);
}

pub(super) fn step<T>(step: Step, path: &Path, act: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    if let Some(observer) = OBSERVER.get() {
        observer(step, path)?;
    }
    act()
}

/// Whether the file system does not offer the call at all, as opposed to having failed at it.
pub(super) fn is_unsupported(error: &io::Error) -> bool {
    let numbers = [libc::EINVAL, libc::ENOSYS, libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOTTY];
    error.raw_os_error().is_some_and(|number| numbers.contains(&number))
}
