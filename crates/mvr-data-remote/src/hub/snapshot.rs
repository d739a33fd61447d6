//! A folder of a repository at one commit, as a push needs to know it, and what the push changes.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use mvr_data::checksum::FileList;
use mvr_data::format::names::{CARD, FILE_LIST, MANIFEST};
use mvr_data::{Result, limits};

use super::Hub;
use super::repository::Tree;
use crate::address::{Address, Place, joined};
use crate::net::SizeLimit;
use crate::read::Server;
use crate::upload::Upload;

pub(super) struct Snapshot {
    pub(super) commit: String,
    folder: String,
    tree: Tree,
    server: Server,
    /// The folder's `checksums.sha256`, if it holds a package and that can be read.
    pub(super) list: Option<FileList>,
}

impl Snapshot {
    /// The folder as the client's branch has it now.
    pub(super) fn of_head(hub: &Hub) -> Result<Self> {
        Self::take(hub, hub.head().map_err(|failure| hub.explain(failure))?.commit)
    }

    pub(super) fn take(hub: &Hub, commit: String) -> Result<Self> {
        let tree = hub.tree(&commit).map_err(|failure| hub.explain(failure))?;
        let address = Address { place: Place::Hub(hub.folder.clone()), pin: None };
        let server = Server::through(address, Arc::new(hub.at(&commit)));
        let mut snapshot = Self { commit, folder: hub.folder.folder.clone(), tree, server, list: None };
        if snapshot.holds_package() {
            let text = snapshot.read(FILE_LIST)?.unwrap_or_default();
            snapshot.list = FileList::parse(&text, Path::new(FILE_LIST)).ok();
        }
        Ok(snapshot)
    }

    fn is_package(&self, folder: &str) -> bool {
        [MANIFEST, FILE_LIST].iter().all(|name| self.tree.contains_key(&joined(folder, name)))
    }

    pub(super) fn holds_package(&self) -> bool {
        self.is_package(&self.folder)
    }

    pub(super) fn is_inside_package(&self) -> bool {
        Path::new(&self.folder).ancestors().skip(1).filter_map(Path::to_str).any(|folder| self.is_package(folder))
    }

    /// The folder's files, by their paths in it.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        let prefix = joined(&self.folder, "");
        self.tree.keys().filter_map(move |path| path.strip_prefix(&prefix))
    }

    /// Whether the folder has a file at `path`.
    pub(super) fn has(&self, path: &str) -> bool {
        self.tree.contains_key(&joined(&self.folder, path))
    }

    /// Whether the folder's files are the same in both. The Hub edits `.gitattributes` for any folder's sake.
    pub(super) fn has_files_of(&self, other: &Self) -> bool {
        let is_same = |path: &str| {
            let full_path = joined(&self.folder, path);
            path == ".gitattributes" || self.tree.get(&full_path) == other.tree.get(&full_path)
        };
        self.paths().chain(other.paths()).all(is_same)
    }

    /// A small file of the folder, if it is there.
    pub(super) fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if !self.has(path) {
            return Ok(None);
        }
        self.server.fetch_confirmed(path, SizeLimit::Stated(limits::LIST_BYTES))
    }

    /// Whether the folder has this file of the package, with the same bytes.
    pub(super) fn has_same(&self, upload: &Upload, path: &str) -> Result<bool> {
        let Some(entry) = self.tree.get(&joined(&self.folder, path)) else { return Ok(false) };
        if let Some(digest) = upload.list.digest_of(path).filter(|_| entry.is_large()) {
            return Ok(entry.content_id() == Some(&hex::encode(digest)));
        }
        let content = upload.content(path)?;
        if entry.size != content.len() as u64 {
            return Ok(false);
        }
        // A mirror may list other hashes than git's, so a mismatch is checked against the bytes.
        Ok(entry.is_hash_of(&content) || self.read(path)?.is_some_and(|found| found == content))
    }
}

/// What a commit does to one file.
#[derive(Debug, Clone, Copy)]
pub(super) enum Change<'a> {
    Add(&'a str),
    Remove(&'a str),
}

/// The files that a push changes, by their paths in the package's folder.
pub(super) struct Changes<'a> {
    pub(super) upload: &'a Upload,
    /// Files of the package, and the card if there is a new one.
    pub(super) added: Vec<&'a str>,
    pub(super) card: Option<Bytes>,
    pub(super) removed: Vec<&'a str>,
}

impl Changes<'_> {
    /// The changes that `snapshot` does not have yet.
    pub(super) fn lacking_in(&self, snapshot: &Snapshot) -> Result<Vec<Change<'_>>> {
        let mut lacking = Vec::new();
        for change in self.each() {
            let is_made = match (change, &self.card) {
                (Change::Add(CARD), Some(card)) => snapshot.read(CARD)?.is_some_and(|found| found == *card),
                (Change::Add(path), _) => snapshot.has_same(self.upload, path)?,
                (Change::Remove(path), _) => !snapshot.has(path),
            };
            lacking.extend((!is_made).then_some(change));
        }
        Ok(lacking)
    }

    pub(super) fn each(&self) -> Vec<Change<'_>> {
        let removals = self.removed.iter().map(|path| Change::Remove(path));
        self.added.iter().map(|path| Change::Add(path)).chain(removals).collect()
    }

    pub(super) fn content(&self, path: &str) -> Result<Bytes> {
        match &self.card {
            Some(card) if path == CARD => Ok(card.clone()),
            _ => self.upload.content(path),
        }
    }
}
