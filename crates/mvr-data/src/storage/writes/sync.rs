//! Waiting until what was written is on disk, as far as the file system can tell.

use std::fs::File;
use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::step::{Step, is_unsupported, step};
use crate::error::{InFile, Result};
use crate::progress;
use crate::storage::walk_error;
use crate::threads::on_all_cores;

/// Past this many entries, one sync of the file system is far cheaper than one for each.
const MOST_SINGLE_SYNCS: usize = 256;

/// Waits until a file or a folder's entries are on disk.
pub fn sync(path: &Path) -> Result<()> {
    let full_sync = || {
        let file = File::open(path)?;
        match file.sync_all() {
            // On macOS this also empties the drive's own cache, which SMB does not offer.
            Err(error) if is_unsupported(&error) => fsync(&file),
            result => result,
        }
    };
    step(Step::Sync, path, full_sync).in_file(path)
}

/// Sends a file's data to the drive. On Linux this equals [`sync`]. On macOS it is much quicker, and any later [`sync`]
/// completes it.
fn send_to_drive(path: &Path) -> Result<()> {
    step(Step::Sync, path, || fsync(&File::open(path)?)).in_file(path)
}

fn fsync(file: &File) -> io::Result<()> {
    match rustix::fs::fsync(file).map_err(io::Error::from) {
        // Some network and FUSE file systems have no sync. They store a file when it is closed.
        Err(error) if is_unsupported(&error) => Ok(()),
        result => result,
    }
}

/// Syncs the files below `root`, then the folders, deepest first.
pub fn sync_tree(root: &Path) -> Result<()> {
    progress::begin("syncing", "files", None);
    let below_root = || walkdir::WalkDir::new(root).min_depth(1).contents_first(true).into_iter();
    let has_many_entries = below_root().nth(MOST_SINGLE_SYNCS).is_some();
    if has_many_entries && sync_file_system(root)? {
        return sync(root);
    }
    let entries: Vec<_> = below_root().collect::<Result<_, _>>().map_err(walk_error).in_file(root)?;
    let (folders, files): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.file_type().is_dir());
    on_all_cores(|| {
        files.par_iter().try_for_each(|file| {
            progress::advance(1)?;
            send_to_drive(file.path())
        })
    })?;
    for folder in folders {
        send_to_drive(folder.path())?;
    }
    sync(root)
}

/// Syncs the whole file system that holds `path`. False if that would not stand for a sync of each file.
#[cfg(target_os = "linux")]
fn sync_file_system(path: &Path) -> Result<bool> {
    /// ext4, XFS, Btrfs, ZFS, tmpfs and overlayfs. FUSE, for one, takes the call and does nothing.
    const LOCAL_TYPES: [u32; 6] = [0xef53, 0x5846_5342, 0x9123_683e, 0x2fc1_2fc1, 0x0102_1994, 0x794c_7630];
    let is_local = rustix::fs::statfs(path).is_ok_and(|found| LOCAL_TYPES.contains(&(found.f_type as u32)));
    if !is_local || !syncfs_reports_errors(&rustix::system::uname().release().to_string_lossy()) {
        return Ok(false);
    }
    match step(Step::SyncAll, path, || Ok(rustix::fs::syncfs(File::open(path)?)?)) {
        Ok(()) => Ok(true),
        Err(error) if is_unsupported(&error) => Ok(false),
        Err(error) => Err(error).in_file(path),
    }
}

#[cfg(not(target_os = "linux"))]
fn sync_file_system(_path: &Path) -> Result<bool> {
    Ok(false)
}

/// Before Linux 5.8, `syncfs` succeeds even if a write has failed.
#[cfg(target_os = "linux")]
fn syncfs_reports_errors(kernel_release: &str) -> bool {
    let numbers = kernel_release.split(['.', '-']).map_while(|number| number.parse::<u32>().ok());
    numbers.ge([5, 8])
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn only_linux_5_8_and_later_report_errors_from_syncfs() {
        for release in ["5.8.0", "5.14.0-427.el9.x86_64", "6.1", "10.0-rc1"] {
            assert!(syncfs_reports_errors(release), "{release}");
        }
        for release in ["5.7.19", "4.18.0-553.el8_10.x86_64", "3.10.0", "unknown", ""] {
            assert!(!syncfs_reports_errors(release), "{release}");
        }
    }
}
