//! A file of the cache while it is fetched. Others who want the same file wait for it, for as long as its fetch lives.
//!
//! The file has a name of its own, and a link that is named after its digest announces it. A thread touches the file
//! while it is fetched, even if no byte comes. No lock is held, so neither a kill nor a fork can leave anyone waiting
//! for good. At worst, a file is fetched twice.

use std::fs::{self, File, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use mvr_data::error::InFile;
use mvr_data::format::names::Digest;
use mvr_data::{Result, progress};
use tempfile::{NamedTempFile, TempPath};

/// The prefix of the names of unfinished files and their links.
pub(super) const UNFINISHED: &str = "fetching-";
/// A file that has not been touched for this long is taken to be left by a killed process.
pub(super) const ABANDONED_AFTER: Duration = if cfg!(test) { Duration::from_secs(1) } else { Duration::from_secs(5) };
const HEARTBEAT: Duration = Duration::from_millis(200);
const TICK: Duration = Duration::from_millis(10);

/// A file that is being fetched. Dropping it removes the file and the link.
pub(super) struct Unfinished {
    pub(super) digest: Digest,
    pub(super) file: NamedTempFile,
    /// `None` if nobody is to wait for the file, or the file system has no links.
    pub(super) announcement: Option<Announcement>,
}

pub(super) struct Announcement {
    _link: TempPath,
    /// Dropping it ends the thread that touches the file.
    _heartbeat: mpsc::Sender<()>,
}

impl Unfinished {
    /// Starts the file with this digest in `folder`, for bytes that are at hand already.
    pub(super) fn unannounced(folder: &Path, digest: &Digest) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        // As for any other file, the umask decides who can read it.
        builder.prefix(UNFINISHED).permissions(Permissions::from_mode(0o666));
        Ok(Self { digest: *digest, file: builder.tempfile_in(folder).in_file(folder)?, announcement: None })
    }

    /// Waits until nobody else is fetching the file with this digest into `folder`, and starts it.
    pub(super) fn start(folder: &Path, digest: &Digest) -> Result<Self> {
        let link = folder.join(format!("{UNFINISHED}{}", hex::encode(digest)));
        loop {
            let mut unfinished = Self::unannounced(folder, digest)?;
            match symlink(unfinished.file.path().file_name().unwrap_or_default(), &link) {
                Ok(()) => {
                    let _link = TempPath::try_from_path(link)?;
                    let _heartbeat = start_heartbeat(unfinished.file.as_file().try_clone()?)?;
                    unfinished.announcement = Some(Announcement { _link, _heartbeat });
                    return Ok(unfinished);
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    // Meanwhile it would look abandoned.
                    drop(unfinished);
                    if !wait_for_other(&link)? {
                        return Self::unannounced(folder, digest);
                    }
                }
                Err(_) => return Ok(unfinished),
            }
        }
    }
}

fn start_heartbeat(file: File) -> Result<mpsc::Sender<()>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        while receiver.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
            // If this fails, the file's growth is the only sign of life.
            let _ = file.set_modified(SystemTime::now());
        }
    })?;
    Ok(sender)
}

/// Waits until `link` has gone, and removes it if its file is abandoned. False if it cannot be removed.
fn wait_for_other(link: &Path) -> Result<bool> {
    let mut last_state = None;
    let mut last_change = Instant::now();
    while let Ok(name) = link.read_link() {
        progress::check_cancelled()?;
        // Opening the file makes NFS ask its server, and not its cache of attributes.
        let found = File::open(link).and_then(|file| file.metadata()).or_else(|_| link.metadata()).ok();
        let state = Some((name.clone(), found.as_ref().map(|found| (found.len(), found.modified().ok()))));
        if std::mem::replace(&mut last_state, state.clone()) != state {
            last_change = Instant::now();
        }
        // Of several who wait, only one can remove the file. The others would then remove that one's new link.
        if last_change.elapsed() > ABANDONED_AFTER && (found.is_none() || remove_abandoned(link, name)) {
            return Ok(fs::remove_file(link).is_ok() || !link.is_symlink());
        }
        std::thread::sleep(TICK);
    }
    // Something that is not a link may be in its place.
    Ok(link.is_symlink() || !link.exists())
}

/// Removes the file that `link` leads to, if it is the cache's. False if someone else has just done so.
fn remove_abandoned(link: &Path, file_name: PathBuf) -> bool {
    let is_ours = file_name.components().count() == 1 && file_name.to_string_lossy().starts_with(UNFINISHED);
    !is_ours || !fs::remove_file(link.with_file_name(file_name)).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    const DIGEST: Digest = [1; 32];

    #[test]
    fn what_a_killed_process_left_is_taken_over_by_one_waiter_at_a_time() {
        let folder = tempfile::tempdir().unwrap();
        let Unfinished { file, announcement, .. } = Unfinished::start(folder.path(), &DIGEST).unwrap();
        std::mem::forget((file, announcement.unwrap()._link));
        let fetching = AtomicUsize::new(0);
        let fetch = || {
            let _turn = Unfinished::start(folder.path(), &DIGEST).unwrap();
            assert_eq!(fetching.fetch_add(1, Relaxed), 0);
            std::thread::sleep(TICK * 3);
            fetching.fetch_sub(1, Relaxed);
        };
        std::thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(fetch))));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_fetch_that_pauses_is_waited_for() {
        let folder = tempfile::tempdir().unwrap();
        let first = Unfinished::start(folder.path(), &DIGEST).unwrap();
        std::thread::scope(|scope| {
            let second = scope.spawn(|| Unfinished::start(folder.path(), &DIGEST).unwrap());
            std::thread::sleep(ABANDONED_AFTER * 2);
            assert!(!second.is_finished());
            drop(first);
        });
    }
}
