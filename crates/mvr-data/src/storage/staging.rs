//! A hidden sibling folder in which a file or folder is made, to be published by one rename.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ring::digest::{SHA256, digest};

use super::writes;
use crate::error::{ErrorKind, InFile, Result};
use crate::progress;

const LOCK: &str = "lock";

/// Removes itself when dropped. Its lock tells other writers that its owner is alive.
#[derive(Debug)]
pub struct Staging {
    target: PathBuf,
    replaces: Replaces,
    prefix: String,
    folder: PathBuf,
    /// The file or folder within `folder` that is renamed to `target`.
    staged: PathBuf,
    _lock: File,
    owner_pid: u32,
    renamed: bool,
    /// After the lock, so that it drops once the staging folder is gone.
    parents: NewParents,
}

/// Tells whether the folder at its first path is a sound copy of the one at its second.
type IsSamePart = fn(&Path, &Path) -> Result<bool>;

#[derive(Debug, Clone, Copy)]
enum Replaces {
    Nothing,
    File,
    /// An earlier run of the same part.
    Part(IsSamePart),
}

/// Folders made on the way to the target, deepest first. They go again if they stay empty.
#[derive(Debug)]
struct NewParents(Vec<PathBuf>);

impl Drop for NewParents {
    fn drop(&mut self) {
        let _holds_something = self.0.iter().try_for_each(fs::remove_dir);
    }
}

/// The name of a hidden sibling of `target` that no other target shares, however long their names.
pub fn sibling_name(target: &Path, purpose: &str) -> String {
    let name = target.file_name().unwrap_or_default();
    let start: String = name.to_string_lossy().chars().take(32).collect();
    let hash = digest(&SHA256, name.as_encoded_bytes());
    format!(".{start}.{}.{purpose}", hex::encode(&hash.as_ref()[..4]))
}

impl Staging {
    /// Stages something for `target`, where nothing may be.
    pub fn new(target: &Path) -> Result<Self> {
        Self::open(target, Replaces::Nothing)
    }

    /// Stages a file that replaces any file at `target`.
    pub fn replacing(target: &Path) -> Result<Self> {
        Self::open(target, Replaces::File)
    }

    /// Stages a part. It replaces an earlier one at `target`, unless that `is_same`.
    pub(crate) fn for_part(target: &Path, is_same: IsSamePart) -> Result<Self> {
        Self::open(target, Replaces::Part(is_same))
    }

    pub(crate) fn is_part(&self) -> bool {
        matches!(self.replaces, Replaces::Part(_))
    }

    fn open(given: &Path, replaces: Replaces) -> Result<Self> {
        let absolute = std::path::absolute(given).in_file(given)?;
        let parent = absolute.parent().ok_or_else(|| writes::already_exists(given))?;
        let name = absolute.file_name().ok_or_else(|| writes::already_exists(given))?;
        let missing = parent.ancestors().take_while(|folder| folder.symlink_metadata().is_err());
        let parents = NewParents(missing.map(Path::to_path_buf).collect());
        writes::create_folder(parent)?;
        let parent = parent.canonicalize().in_file(parent)?;
        let target = parent.join(name);
        let prefix = sibling_name(&absolute, "staging-");
        remove_abandoned(&parent, &prefix);
        match (target.symlink_metadata(), replaces) {
            (Ok(_), Replaces::Nothing) => return Err(writes::already_exists(given)),
            (Ok(found), Replaces::File) if found.is_dir() => return Err(writes::already_exists(given)),
            (Err(error), _) if error.kind() != io::ErrorKind::NotFound => return Err(error).in_file(given),
            _ => {}
        }
        loop {
            let folder = writes::create_unique_folder(&parent, &prefix)?;
            // Another writer may take a folder for abandoned in the moment before it is locked.
            let lock = match open_lock(&folder) {
                Ok(lock) if !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && is_lock_of(&lock, &folder) => {
                    lock
                }
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    let _best_effort = fs::remove_dir(&folder);
                    return Err(error).in_file(&folder);
                }
                _ => continue,
            };
            let staged = folder.join("new");
            let owner_pid = std::process::id();
            return Ok(Self {
                target,
                replaces,
                prefix,
                folder,
                staged,
                _lock: lock,
                owner_pid,
                renamed: false,
                parents,
            });
        }
    }

    /// Where the file or folder is to be made.
    pub fn path(&self) -> &Path {
        &self.staged
    }

    /// Where it will be published, as an absolute path.
    pub fn target(&self) -> &Path {
        &self.target
    }

    /// A path for work in progress, which is not published.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.join(format!("scratch-{name}"))
    }

    /// Whether a path, relative to the target's parent, is in a staging folder for the same target.
    pub(crate) fn is_sibling_staging(&self, path: &str) -> bool {
        path.starts_with(&self.prefix)
    }

    /// Syncs what was made, renames it into place and syncs the parent.
    pub fn publish(mut self) -> Result<()> {
        writes::sync_tree(&self.staged)?;
        self.commit()
    }

    pub(crate) fn is_renamed(&self) -> bool {
        self.renamed
    }

    /// Publishes what is already synced. It can be called again after a failure.
    pub(crate) fn commit(&mut self) -> Result<()> {
        if !self.renamed {
            progress::check_cancelled()?;
            match self.replaces {
                Replaces::Nothing => writes::rename_without_replacing(&self.staged, &self.target)?,
                Replaces::File => writes::rename(&self.staged, &self.target)?,
                Replaces::Part(is_same) => self.replace_part(is_same)?,
            }
            self.renamed = true;
        }
        // The parent has a new entry, and so has the parent of each folder that was made on the way.
        for folder in self.target.ancestors().skip(1).take(self.parents.0.len() + 1) {
            writes::sync(folder).map_err(|error| error.within("written whole, but it may not survive a power cut"))?;
        }
        Ok(())
    }

    /// An earlier run with the same digest stays, since a commit may be reading it.
    fn replace_part(&self, is_same: IsSamePart) -> Result<()> {
        for attempt in 0.. {
            match writes::rename_without_replacing(&self.staged, &self.target) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                result => return result,
            }
            if is_same(&self.target, &self.staged)? {
                break;
            }
            match writes::rename(&self.target, &self.scratch(&format!("replaced-{attempt}"))) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // A forked child holds a copy of this value, and its parent still needs the folder.
        if self.owner_pid == std::process::id() {
            let _left_for_the_next_writer = fs::remove_dir_all(&self.folder);
        }
    }
}

fn open_lock(folder: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let no_links = rustix::fs::OFlags::NOFOLLOW.bits() as i32;
    File::options().read(true).write(true).create(true).truncate(false).custom_flags(no_links).open(folder.join(LOCK))
}

/// Whether the open `lock` is still the lock file of `folder`.
fn is_lock_of(lock: &File, folder: &Path) -> bool {
    matches!((lock.metadata(), folder.join(LOCK).metadata()), (Ok(held), Ok(named)) if held.ino() == named.ino())
}

/// Where the file system has no locks, nothing is known to be abandoned, and nothing is removed.
fn remove_abandoned(parent: &Path, prefix: &str) {
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        let is_staging = entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes());
        if is_staging
            && entry.file_type().is_ok_and(|found| found.is_dir())
            && let Ok(lock) = open_lock(&entry.path())
            && lock.try_lock().is_ok()
        {
            let _not_ours_to_remove = fs::remove_dir_all(entry.path());
        }
    }
}
