//! The lock file of a folder that a process works in.

use std::fs::{File, TryLockError};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::writes;
use crate::error::{InFile, Result};

const LOCK: &str = "lock";

/// The result of trying to take a lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum LockState {
    Taken,
    HeldElsewhere,
    /// The file system has no locks.
    Unsupported,
}

/// An open lock file. Only the process that opened it may drop it.
#[derive(Debug)]
pub(super) struct FolderLock {
    folder: PathBuf,
    file: File,
    pub(super) state: LockState,
}

impl FolderLock {
    /// Opens or creates the lock file, and tries to take the lock without waiting.
    pub(super) fn try_take(folder: &Path) -> Result<Self> {
        let path = folder.join(LOCK);
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false).custom_flags(libc::O_NOFOLLOW);
        let file = options.open(&path).in_file(&path)?;
        let state = match file.try_lock() {
            Ok(()) => LockState::Taken,
            Err(TryLockError::WouldBlock) => LockState::HeldElsewhere,
            Err(TryLockError::Error(_)) => LockState::Unsupported,
        };
        Ok(Self { folder: folder.into(), file, state })
    }

    /// Puts a new lock file in place of one that a dead owner's workers still hold.
    pub(super) fn replace(self) -> Result<Self> {
        writes::remove_file(&self.folder.join(LOCK))?;
        Self::try_take(&self.folder)
    }

    /// False if the lock file has been removed or replaced since it was opened.
    pub(super) fn is_in_place(&self) -> bool {
        let Ok(named) = self.folder.join(LOCK).metadata() else { return false };
        self.file.metadata().is_ok_and(|opened| opened.ino() == named.ino())
    }

    /// Removes the folder, with the lock held for as long as the file system allows.
    pub(super) fn remove_folder(self) -> Result<()> {
        if writes::remove_folder(&self.folder).is_ok() {
            return Ok(());
        }
        // NFS keeps a removed file under another name until it is closed.
        let folder = self.folder.clone();
        drop(self);
        writes::remove_folder(&folder)
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // Closing would not release the lock while a forked child has the same open file. If this fails, closing is all
        // that is left.
        let _ = self.file.unlock();
    }
}
