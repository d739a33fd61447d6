//! A file of the cache while it is fetched. Others who want the same file wait for it, for as long as it grows.
//!
//! The file has a name of its own, and a link that is named after its digest announces it. No lock is held, so
//! neither a kill nor a fork can leave anyone waiting for good. At worst, a file is fetched twice.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mvr_data::error::InFile;
use mvr_data::format::names::Digest;
use mvr_data::{Result, progress};
use tempfile::{NamedTempFile, TempPath};

/// The prefix of the names of unfinished files and their links.
pub(super) const UNFINISHED: &str = "fetching-";
/// A file that has not grown for this long is taken to be left by a killed process.
const ABANDONED_AFTER: Duration = if cfg!(test) { Duration::from_millis(500) } else { Duration::from_secs(3) };
const TICK: Duration = Duration::from_millis(10);

/// A file that is being fetched. Dropping it removes the file and the link.
pub(super) struct Unfinished {
    pub(super) digest: Digest,
    pub(super) file: NamedTempFile,
    /// The link to the file. There is none if the file system has no links.
    pub(super) announcement: Option<TempPath>,
}

impl Unfinished {
    /// Waits until nobody else is fetching the file with this digest into `folder`, and starts it.
    pub(super) fn start(folder: &Path, digest: &Digest) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        // As for any other file, the umask decides who can read it.
        builder.prefix(UNFINISHED).permissions(Permissions::from_mode(0o666));
        let file = builder.tempfile_in(folder).in_file(folder)?;
        let link = folder.join(format!("{UNFINISHED}{}", hex::encode(digest)));
        let announcement = loop {
            match symlink(file.path().file_name().unwrap_or_default(), &link) {
                Ok(()) => break TempPath::try_from_path(link).ok(),
                Err(error) if error.kind() == ErrorKind::AlreadyExists && wait_for_other(&link)? => {}
                Err(_) => break None,
            }
        };
        Ok(Self { digest: *digest, file, announcement })
    }
}

/// Waits until `link` has gone, and removes it if its file stops growing. False if it cannot be removed.
fn wait_for_other(link: &Path) -> Result<bool> {
    let mut last_length = None;
    let mut last_growth = Instant::now();
    while let Ok(name) = link.read_link() {
        progress::check_cancelled()?;
        let length = link.metadata().ok().map(|found| found.len());
        if std::mem::replace(&mut last_length, length) != length {
            last_growth = Instant::now();
        }
        if last_growth.elapsed() > ABANDONED_AFTER {
            return Ok(remove_abandoned(link, name));
        }
        std::thread::sleep(TICK);
    }
    // Something that is not a link may be in its place.
    Ok(link.is_symlink() || !link.exists())
}

fn remove_abandoned(link: &Path, file_name: PathBuf) -> bool {
    if file_name.components().count() == 1 && file_name.to_string_lossy().starts_with(UNFINISHED) {
        // The file may be gone already.
        let _ = fs::remove_file(link.with_file_name(file_name));
    }
    fs::remove_file(link).is_ok() || !link.is_symlink()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_killed_process_left_is_removed_after_a_wait() {
        let folder = tempfile::tempdir().unwrap();
        std::mem::forget(Unfinished::start(folder.path(), &[1; 32]).unwrap());
        let next = Unfinished::start(folder.path(), &[1; 32]).unwrap();
        assert!(next.announcement.is_some());
        drop(next);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
