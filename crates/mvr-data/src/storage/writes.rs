//! Every write, sync and rename. They all pass through one observer, so that tests can fail each in turn.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::error::{Error, ErrorKind, InFile, Result};
use crate::parallel::on_all_cores;
use crate::progress;

/// A kind of change to the disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Step {
    Create,
    Write,
    Sync,
    SyncAll,
    Rename,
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

/// A new file. Its errors name it.
#[derive(Debug)]
pub struct NewFile {
    file: File,
    path: PathBuf,
}

impl NewFile {
    /// Creates a file that must not exist yet.
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self { file: step(Step::Create, path, || File::create_new(path)).in_file(path)?, path: path.into() })
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match step(Step::Write, &self.path, || self.file.write(bytes)) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => Err(error).in_file(&self.path)?,
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a whole new file, without syncing it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(NewFile::create(path)?.write_all(bytes)?)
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

/// Gives a file a second name, or copies it where the file system has no hard links.
pub(crate) fn link(from: &Path, to: &Path) -> Result<()> {
    step(Step::Create, to, || fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop))).in_file(to)
}

/// Removes a file, if it is there.
pub fn remove_file(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error).in_file(path),
        _ => Ok(()),
    }
}

/// Removes a folder with all that it holds.
pub fn remove_folder(path: &Path) -> Result<()> {
    fs::remove_dir_all(path).in_file(path)
}

/// Waits until a file or a folder's entries are on disk.
pub fn sync(path: &Path) -> Result<()> {
    match step(Step::Sync, path, || File::open(path)?.sync_all()) {
        // Some network and FUSE file systems cannot sync a folder.
        Err(error) if error.kind() == io::ErrorKind::InvalidInput && path.is_dir() => Ok(()),
        result => result.in_file(path),
    }
}

/// Syncs the files below `root`, then the folders, deepest first.
pub fn sync_tree(root: &Path) -> Result<()> {
    // Past this many entries, one sync of the file system is far cheaper than one for each.
    const MOST_SINGLE_SYNCS: usize = 256;
    progress::begin("syncing", "files", None);
    let entries = walkdir::WalkDir::new(root).contents_first(true).into_iter();
    let most = if cfg!(target_os = "linux") { MOST_SINGLE_SYNCS + 1 } else { usize::MAX };
    let entries: Vec<_> = entries.take(most).collect::<Result<_, _>>().in_file(root)?;
    #[cfg(target_os = "linux")]
    if entries.len() > MOST_SINGLE_SYNCS {
        step(Step::SyncAll, root, || Ok(rustix::fs::syncfs(File::open(root)?)?)).in_file(root)?;
        return sync(root);
    }
    let (folders, files): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.file_type().is_dir());
    on_all_cores(|| {
        files.par_iter().try_for_each(|file| {
            progress::advance(1)?;
            sync(file.path())
        })
    })?;
    folders.iter().try_for_each(|folder| sync(folder.path()))
}

/// Renames, replacing a file at `to`.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    step(Step::Rename, to, || fs::rename(from, to)).in_file(to)
}

pub(crate) fn already_exists(path: &Path) -> Error {
    Error::new(ErrorKind::AlreadyExists, "already exists and is never replaced; remove it or choose another name")
        .in_file(path)
}

/// Renames, unless something is at `to`.
pub fn rename_without_replacing(from: &Path, to: &Path) -> Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;
    let result = step(Step::Rename, to, || match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => rename_without_the_flag(from, to),
        result => result.map_err(io::Error::from),
    });
    result.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists | io::ErrorKind::DirectoryNotEmpty => already_exists(to),
        _ => Error::from(error).in_file(to),
    })
}

/// For NFS and others. A link fails if its name is taken, and a folder can replace only an empty one.
fn rename_without_the_flag(from: &Path, to: &Path) -> io::Result<()> {
    if to.symlink_metadata().is_ok() {
        Err(io::ErrorKind::AlreadyExists.into())
    } else if from.is_dir() {
        fs::rename(from, to)
    } else {
        fs::hard_link(from, to)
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
        assert!(rename_without_the_flag(&at("package"), &at("empty")).is_err());
        assert!(rename_without_the_flag(&at("new"), &at("old")).is_err());
        rename_without_the_flag(&at("package"), &at("moved")).unwrap();
        rename_without_the_flag(&at("new"), &at("free")).unwrap();
        assert!(at("moved").is_dir());
        assert_eq!([fs::read(at("old")).unwrap(), fs::read(at("free")).unwrap()], [b"old", b"new"]);
    }
}
