//! A package that is held in memory.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_buffer::Buffer;

use super::traits::not_a_file;
use super::{Entry, EntryKind, FileHandle, Metadata, Storage, unsafe_link};
use crate::error::{Error, InFile, Result};
use crate::storage::walk_error;

/// Files in memory. Tests use it to show that no reader reaches past the [`Storage`] trait.
#[derive(Debug, Clone, Default)]
pub struct MemoryStorage {
    /// Every file and folder. Only a file has bytes.
    entries: BTreeMap<PathBuf, (EntryKind, Buffer)>,
}

impl MemoryStorage {
    /// Reads a whole local folder. Links and special files stay what they are, so a damaged package stays damaged.
    pub fn copy_of(root: &Path) -> Result<Self> {
        let mut entries = BTreeMap::new();
        for entry in walkdir::WalkDir::new(root).min_depth(1) {
            let entry = entry.map_err(walk_error).in_file(root)?;
            let kind = EntryKind::from(entry.path().symlink_metadata().in_file(entry.path())?.file_type());
            let bytes = if kind == EntryKind::File { std::fs::read(entry.path()) } else { Ok(Vec::new()) };
            let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
            entries.insert(relative.to_owned(), (kind, Buffer::from_slice_ref(bytes.in_file(entry.path())?)));
        }
        Ok(Self { entries })
    }

    /// Adds or replaces a file, and makes its folders.
    pub fn insert(&mut self, path: &str, bytes: &[u8]) {
        for folder in Path::new(path).ancestors().skip(1).filter(|folder| *folder != Path::new("")) {
            self.entries.insert(folder.to_owned(), (EntryKind::Folder, Buffer::default()));
        }
        self.entries.insert(path.into(), (EntryKind::File, Buffer::from_slice_ref(bytes)));
    }

    /// Removes a file, or a folder with all that it holds.
    pub fn remove(&mut self, path: &str) {
        self.entries.retain(|entry, _| !entry.starts_with(path));
    }
}

impl Storage for MemoryStorage {
    fn root(&self) -> &Path {
        Path::new("<memory>")
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let below = self.entries.range(folder.to_owned()..).take_while(|(path, _)| path.starts_with(folder));
        let children = below.filter(|(path, _)| path.parent() == Some(folder));
        Ok(children
            .filter_map(|(path, (kind, _))| Some(Entry { name: path.file_name()?.into(), kind: *kind }))
            .collect())
    }

    fn metadata(&self, path: &str) -> Result<Option<Metadata>> {
        let is_link = |part: &&Path| matches!(self.entries.get(*part), Some((EntryKind::Link, _)));
        if let Some(link) = Path::new(path).ancestors().find(is_link) {
            return Err(unsafe_link(&self.root().join(link)));
        }
        Ok(self
            .entries
            .get(Path::new(path))
            .map(|(kind, bytes)| Metadata { kind: *kind, length: Some(bytes.length()) }))
    }

    fn open(&self, path: &str) -> Result<Arc<dyn FileHandle>> {
        let named = self.root().join(path);
        match self.entries.get(Path::new(path)) {
            Some((EntryKind::File, bytes)) => Ok(Arc::new(bytes.clone())),
            Some((EntryKind::Link, _)) => Err(unsafe_link(&named)),
            Some(_) => Err(not_a_file(&named)),
            None => Err(Error::from(io::Error::from(io::ErrorKind::NotFound)).in_file(named)),
        }
    }
}
