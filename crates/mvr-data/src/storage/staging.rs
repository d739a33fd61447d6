//! A hidden sibling folder in which a file or folder is made, to be published by one rename.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::folder_lock::{FolderLock, LockState};
use super::owner::{Liveness, Owner, short_hash};
use super::{absolute_output, writes};
use crate::error::{Allow, Doubt, ErrorKind, InFile, Notice, Result};
use crate::threads::Process;
use crate::{progress, spelling};

/// A hidden folder in which output is made, and from which one rename publishes it.
///
/// It removes itself when dropped. Its name and its lock tell other writers whether its owner is alive.
#[derive(Debug)]
pub struct Staging {
    target: PathBuf,
    replaces: Replaces,
    folder: PathBuf,
    /// The file or folder within `folder` that is renamed to `target`.
    staged: PathBuf,
    /// Emptied only by `drop`.
    lock: Option<FolderLock>,
    process: Process,
    renamed: bool,
    parents: NewParents,
}

/// Compares the part at its first path with the staged one at its second.
type CompareParts = fn(&Path, &Path) -> Result<EarlierPart>;

/// What a part of the same name, which is already there, turns out to be.
pub(crate) enum EarlierPart {
    Same,
    Damaged,
    Different,
}

#[derive(Debug, Clone, Copy)]
enum Replaces {
    Nothing,
    File,
    /// An earlier run of the same part.
    Part(CompareParts, Allow),
}

/// The target's parent folders that had to be created, deepest first. They are removed again if they stay empty.
#[derive(Debug)]
struct NewParents(Vec<PathBuf>);

impl Drop for NewParents {
    fn drop(&mut self) {
        // Removing a folder fails if it is not empty, and then it is meant to stay.
        let _ = self.0.iter().try_for_each(fs::remove_dir);
    }
}

/// The name of a hidden sibling of `target` that no other target shares, however long their names.
pub fn sibling_name(target: &Path, purpose: &str) -> String {
    let name = target.file_name().unwrap_or_default();
    let start: String = name.to_string_lossy().chars().take(32).collect();
    format!(".{start}.{}.{purpose}", short_hash(name.as_encoded_bytes()))
}

/// The name under which a part is kept if its own name is taken, inside a hidden folder among the parts.
pub(crate) const REFUSED_PART: &str = "refused-part";

impl Staging {
    /// Stages a file or folder for `target`, which must not exist.
    pub fn new(target: &Path) -> Result<Self> {
        Self::open(target, Replaces::Nothing)
    }

    /// Stages a file that replaces any file at `target`.
    pub fn replacing(target: &Path) -> Result<Self> {
        Self::open(target, Replaces::File)
    }

    /// Stages a part. It replaces an earlier one at `target` that is damaged or, if that is allowed, different.
    pub(crate) fn for_part(target: &Path, compare: CompareParts, allow: Allow) -> Result<Self> {
        Self::open(target, Replaces::Part(compare, allow))
    }

    pub(crate) fn is_part(&self) -> bool {
        matches!(self.replaces, Replaces::Part(..))
    }

    fn open(given: &Path, replaces: Replaces) -> Result<Self> {
        let absolute = absolute_output(given)?;
        let parent = absolute.parent().ok_or_else(|| writes::already_exists(given))?;
        let name = absolute.file_name().ok_or_else(|| writes::already_exists(given))?;
        let missing = parent.ancestors().take_while(|folder| folder.symlink_metadata().is_err());
        let parents = NewParents(missing.map(Path::to_path_buf).collect());
        writes::create_folder(parent)?;
        let parent = parent.canonicalize().in_file(parent)?;
        let target = parent.join(name);
        let prefix = Self::prefix_for(&absolute);
        let owner = Owner::current(&parent);
        remove_abandoned(&parent, &prefix, &owner);
        match (target.symlink_metadata(), replaces) {
            (Ok(_), Replaces::Nothing) => return Err(writes::already_exists(given)),
            (Ok(found), Replaces::File) if found.is_dir() => return Err(writes::already_exists(given)),
            (Err(error), _) if error.kind() != io::ErrorKind::NotFound => return Err(error).in_file(given),
            _ => {}
        }
        let (folder, lock) = create_locked_folder(&parent, &format!("{prefix}{owner}-"))?;
        Ok(Self {
            target,
            replaces,
            staged: folder.join("new"),
            folder,
            lock: Some(lock),
            process: Process::current(),
            renamed: false,
            parents,
        })
    }

    /// Where the file or folder is to be made.
    pub fn path(&self) -> &Path {
        &self.staged
    }

    /// The absolute path at which the output will be published.
    pub fn target(&self) -> &Path {
        &self.target
    }

    /// A path for work in progress, which is not published.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.join(format!("scratch-{name}"))
    }

    /// How the name of each staging folder for `target` starts.
    pub(crate) fn prefix_for(target: &Path) -> String {
        sibling_name(target, "staging-")
    }

    /// Whether `folder` is a staging folder whose writer is known to be running.
    pub(crate) fn is_in_use(folder: &Path) -> bool {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let Some(owner) = name.rsplit_once(".staging-").and_then(|(_, signature)| Owner::parse(signature)) else {
            return false;
        };
        let Ok(lock) = FolderLock::try_take(folder) else { return false };
        owner.liveness(&Owner::current(folder), lock.state) == Liveness::Alive
    }

    /// Syncs what was made, renames it into place and syncs the parent.
    pub fn publish(mut self) -> Result<()> {
        self.try_publish()
    }

    /// Publishes a folder that was made elsewhere beside the target. After a failure, that folder is still there.
    pub fn publish_from(&mut self, folder: &Path) -> Result<()> {
        self.staged = folder.into();
        self.try_publish()
    }

    /// Publishes as [`Self::publish`] does, but keeps `self`, so that [`Self::is_renamed`] can be asked after a
    /// failure.
    pub fn try_publish(&mut self) -> Result<()> {
        writes::sync_tree(&self.staged)?;
        self.commit()
    }

    /// Whether the target is in place.
    pub fn is_renamed(&self) -> bool {
        self.renamed
    }

    /// Publishes what is already synced. It can be called again after a failure.
    pub(crate) fn commit(&mut self) -> Result<()> {
        if !self.renamed {
            progress::check_cancelled()?;
            match self.replaces {
                Replaces::Nothing => writes::rename_without_replacing(&self.staged, &self.target)?,
                Replaces::File => writes::rename(&self.staged, &self.target)?,
                Replaces::Part(compare, allow) => self.replace_part(compare, allow)?,
            }
            self.renamed = true;
        }
        // The parent has a new entry, and so has the parent of each folder that was made on the way.
        for folder in self.target.ancestors().skip(1).take(self.parents.0.len() + 1) {
            writes::sync(folder).map_err(|error| error.within("written whole, but it may not survive a power cut"))?;
        }
        Ok(())
    }

    /// Moves the staged part to a hidden name, since it may have taken hours. Returns the doubt that says so.
    fn keep_refused_part(&self) -> Result<Notice> {
        let parent = self.target.parent().unwrap_or(&self.target);
        let kept = writes::create_unique_folder(parent, &sibling_name(&self.target, "refused-"))?.join(REFUSED_PART);
        writes::rename(&self.staged, &kept)?;
        let message = format!(
            "a finished part of this name has other content, as when two workers share a name; give each worker its \
             own name, or {} to replace it. This one is kept in {}: move it beside the other under a new name to \
             commit both",
            spelling::switch("replace"),
            kept.display()
        );
        Ok(Notice::new(Doubt::PartDiffers, message).in_file(&self.target))
    }

    /// Renames the staged part into place. An earlier one with the same digest stays, since a commit may be reading it.
    fn replace_part(&self, compare: CompareParts, allow: Allow) -> Result<()> {
        for attempt in 0.. {
            match writes::rename_without_replacing(&self.staged, &self.target) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                result => return result,
            }
            match compare(&self.target, &self.staged)? {
                EarlierPart::Same => break,
                EarlierPart::Different if !allow.contains(Doubt::PartDiffers) => {
                    allow.settle([self.keep_refused_part()?])?;
                }
                EarlierPart::Different | EarlierPart::Damaged => {}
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
        let Some(lock) = self.lock.take() else { return };
        if self.process.is_current() {
            // If this fails, the next writer removes it.
            let _ = lock.remove_folder();
        } else {
            // A forked child holds a copy of this value, and its parent still needs the folders and the lock.
            std::mem::forget(lock);
            self.parents.0.clear();
        }
    }
}

fn create_locked_folder(parent: &Path, prefix: &str) -> Result<(PathBuf, FolderLock)> {
    loop {
        let folder = writes::create_unique_folder(parent, prefix)?;
        match FolderLock::try_take(&folder) {
            Ok(lock) if lock.state != LockState::HeldElsewhere && lock.is_in_place() => return Ok((folder, lock)),
            Err(error) if error.kind() != ErrorKind::NotFound => {
                // The lock's error is the one to report.
                let _ = fs::remove_dir(&folder);
                return Err(error);
            }
            // Another writer tried the lock, or removed the folder, in the moment before it was locked.
            Ok(lock) => drop(lock.remove_folder()),
            Err(_) => {}
        }
    }
}

/// Removes the staging folders whose owners are known to be dead.
fn remove_abandoned(parent: &Path, prefix: &str, this_process: &Owner) {
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let Some(owner) = name.to_str().and_then(|name| Owner::parse(name.strip_prefix(prefix)?)) else { continue };
        if !entry.file_type().is_ok_and(|found| found.is_dir()) {
            continue;
        }
        let Ok(lock) = FolderLock::try_take(&entry.path()) else { continue };
        if owner.liveness(this_process, lock.state) == Liveness::Dead {
            // This fails if the folder belongs to another user.
            let _ = lock.remove_folder();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a writer for the same target removes an unlocked staging folder whose name ends in `signature`.
    fn is_removed(signature: impl Fn(Owner) -> String) -> bool {
        let parent = tempfile::tempdir().unwrap();
        let target = parent.path().join("out");
        let name = sibling_name(&target, "staging-") + &signature(Owner::current(parent.path()));
        fs::create_dir(parent.path().join(&name)).unwrap();
        Staging::new(&target).unwrap();
        !parent.path().join(name).exists()
    }

    #[test]
    fn only_a_folder_whose_owner_is_known_to_be_dead_is_removed() {
        assert!(is_removed(|owner| format!("{}-a1B2c3", owner.ended())));
        assert!(!is_removed(|_| "a1B2c3".into()));
        assert!(!is_removed(|owner| format!("{}-a1B2c3", owner.on_another_node())));
    }
}
