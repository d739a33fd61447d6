//! A shared handle on a package's storage.

use std::io::Read;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::local::LocalStorage;
use super::{EntryKind, FileStream, Storage};
use crate::error::{Error, InFile, Result};
use crate::spelling;

/// The files of one package, valid or not. Clones are cheap. It dereferences to the [`Storage`].
#[derive(Debug, Clone)]
pub struct PackageFiles(Arc<dyn Storage>);

impl Deref for PackageFiles {
    type Target = dyn Storage;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PackageFiles {
    /// The files in any storage.
    pub fn new(storage: impl Storage + 'static) -> Self {
        Self(Arc::new(storage))
    }

    /// The files in a local folder.
    pub fn local(root: &Path) -> Result<Self> {
        LocalStorage::new(root).map(Self::new)
    }

    /// The files in a local folder that is about to be sealed again.
    pub(crate) fn local_to_change(root: &Path) -> Result<Self> {
        let storage = LocalStorage::new(root)?;
        if !storage.blobs.is_empty() {
            let advice = format!("{} makes a copy that you can change", spelling::command("pull"));
            return Err(Error::invalid(format!("is in the cache of the Hub's client; {advice}")).in_file(root));
        }
        Ok(Self::new(storage))
    }

    /// The files as their source has them now. For a package on a server, nothing comes from the cache.
    pub(crate) fn at_source(self) -> Result<Self> {
        Ok(self.bypassing_cache()?.map_or(self, Self))
    }

    /// The files for a job that reads them more than once and writes `out`, if that spares downloads.
    pub(crate) fn kept_beside(&self, out: &Path) -> Result<Option<Self>> {
        let absolute = std::path::absolute(out)?;
        let folder = absolute.ancestors().skip(1).find(|folder| folder.is_dir());
        Ok(folder.and_then(|folder| self.keeping_files(folder)).map(Self))
    }

    /// How a message names the file at `path`.
    pub fn full_name(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    /// The file that an error names, relative to the root.
    pub fn path_in<'a>(&self, error: &'a Error) -> &'a str {
        let path = error.path().unwrap_or_default();
        path.strip_prefix(&*self.root().to_string_lossy()).map_or(path, |rest| rest.trim_start_matches('/'))
    }

    /// Refuses an output path inside this package, since anything added there breaks its checksum.
    pub fn refuse_inside(&self, out: &Path) -> Result<()> {
        let absolute = std::path::absolute(out)?;
        let existing = absolute.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
        if existing.is_some_and(|folder| folder.starts_with(self.root())) {
            let message = "is inside the package, whose checksum it would break; write it elsewhere";
            return Err(Error::invalid(message).in_file(out));
        }
        Ok(())
    }

    /// Whether a regular file is at `path`.
    pub fn has_file(&self, path: &str) -> Result<bool> {
        Ok(self.metadata(path)?.is_some_and(|found| found.kind == EntryKind::File))
    }

    /// The length of the file at `path`, if it is known. It is for progress bars, which are no reason to fail.
    pub fn length_hint(&self, path: &str) -> Option<u64> {
        self.metadata(path).ok()??.length
    }

    /// Opens the regular file at `path`, if there is one.
    pub(crate) fn stream_if_present(&self, path: &str) -> Result<Option<FileStream>> {
        if self.has_file(path)? { self.stream(path).map(Some) } else { Ok(None) }
    }

    /// The first `most` bytes of the regular file at `path`, if there is one.
    pub fn read_start(&self, path: &str, most: u64) -> Result<Option<Vec<u8>>> {
        let Some(file) = self.stream_if_present(path)? else { return Ok(None) };
        let mut bytes = Vec::new();
        file.take(most).read_to_end(&mut bytes).in_file(self.full_name(path))?;
        Ok(Some(bytes))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::error::{ErrorKind, RuleCode};
    use crate::storage::MemoryStorage;

    /// One folder, as local storage and as a copy in memory.
    fn both_storages() -> (tempfile::TempDir, [PackageFiles; 2]) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        fs::create_dir_all(root.join("base/deep")).unwrap();
        fs::write(root.join("base/digits"), "0123456789").unwrap();
        fs::write(root.join("base/deep/empty"), "").unwrap();
        fs::write(root.join("base.txt"), "beside").unwrap();
        std::os::unix::fs::symlink("base", root.join("link")).unwrap();
        let storages = [PackageFiles::local(root).unwrap(), PackageFiles::new(MemoryStorage::copy_of(root).unwrap())];
        (folder, storages)
    }

    #[test]
    fn a_listing_has_a_folders_own_entries() {
        let (_folder, storages) = both_storages();
        for files in storages {
            let listed = |folder: &str| {
                let entries = files.list(Path::new(folder)).unwrap();
                let mut lines: Vec<_> =
                    entries.iter().map(|entry| format!("{} {:?}", entry.name.display(), entry.kind)).collect();
                lines.sort();
                lines
            };
            assert_eq!(listed(""), ["base Folder", "base.txt File", "link Link"]);
            assert_eq!(listed("base"), ["deep Folder", "digits File"]);
        }
    }

    #[test]
    fn ranges_and_streams_give_the_files_bytes() {
        let (_folder, storages) = both_storages();
        for files in storages {
            let file = files.open("base/digits").unwrap();
            assert_eq!(file.length(), 10);
            assert_eq!(file.read_range(3..6).unwrap().as_slice(), b"345");
            assert_eq!(files.read_start("base/digits", 4).unwrap().unwrap(), b"0123");
            let mut open = files.stream_opener();
            for (path, text) in [("base.txt", "beside"), ("base/deep/empty", ""), ("base/digits", "0123456789")] {
                assert_eq!(std::io::read_to_string(open(path).unwrap()).unwrap(), text);
            }
        }
    }

    #[test]
    fn ranges_of_one_handle_share_its_memory() {
        let (_folder, storages) = both_storages();
        for files in storages {
            let file = files.open("base/digits").unwrap();
            let whole = file.read_range(0..10).unwrap();
            assert_eq!(file.read_range(4..6).unwrap().as_ptr(), whole[4..].as_ptr());
        }
    }

    #[test]
    fn what_is_absent_or_behind_a_link_is_not_read() {
        let (_folder, storages) = both_storages();
        for files in storages {
            assert_eq!(files.metadata("base/absent").unwrap(), None);
            assert_eq!(files.metadata("base.txt/below").unwrap(), None);
            assert_eq!(files.open("base/absent").unwrap_err().kind(), ErrorKind::NotFound);
            let refusal = files.metadata("link/digits").unwrap_err();
            assert_eq!(refusal.code(), Some(RuleCode::LinkUnsafe));
            assert_eq!(files.path_in(&refusal), "link");
            assert_eq!(files.open("link").unwrap_err().code(), Some(RuleCode::LinkUnsafe));
        }
    }
}
