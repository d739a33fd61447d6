//! A package on a server, as the core reads it.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use arrow_buffer::Buffer;
use mvr_data::checksum::{digest_line, sha256};
use mvr_data::format::names::{Digest, FILE_LIST, LOOSE, PACKAGE_DIGEST};
use mvr_data::storage::{Entry, EntryKind, FileHandle, Metadata, Storage};
use mvr_data::threads::{PerProcess, locked};
use mvr_data::{Error, ErrorKind, Result, RuleCode};

use super::fetches::{Fetch, Fetches};
use super::{Cache, Seal, Server};
use crate::net::until_intact;

/// How many files a scan fetches ahead. Payloads are small, so their requests take longer than their bytes.
const SHARDS_AHEAD: usize = 4;
const PAYLOADS_AHEAD: usize = 16;

/// A package on a server. Its `checksums.sha256` serves as the listing of its files.
pub(crate) struct RemoteStorage {
    root: PathBuf,
    pinned_address: String,
    seal: Seal,
    files: Arc<CheckedFiles>,
    fetches: PerProcess<Fetches>,
}

/// Gives only bytes that have the digest asked for, from the cache or else from the server.
struct CheckedFiles {
    server: Server,
    cache: Arc<Cache>,
    /// Whether a file that was in the cache already may stand for the server's.
    trusts_cache: bool,
    /// The cached files that this process has hashed.
    checked: PerProcess<Mutex<HashSet<Digest>>>,
}

impl CheckedFiles {
    fn checked(&self) -> MutexGuard<'_, HashSet<Digest>> {
        locked(self.checked.get_or_init(Mutex::default))
    }

    fn may_use_cached(&self, digest: &Digest) -> bool {
        self.trusts_cache || self.checked().contains(digest)
    }

    fn is_ready(&self, digest: &Digest) -> bool {
        self.checked().contains(digest) && self.cache.has(digest)
    }

    fn get(&self, path: &str, range: Option<&Range<u64>>, digest: &Digest) -> Result<Buffer> {
        let is_checked = self.checked().contains(digest);
        let is_intact = |cached: &Buffer| is_checked || (self.may_use_cached(digest) && sha256(cached) == *digest);
        let from_cache = || self.cache.get(digest).filter(is_intact);
        let bytes = until_intact(|| {
            if let Some(cached) = from_cache() {
                return Ok(cached);
            }
            let unfinished = self.cache.start_file(digest)?;
            // Another thread or process may have fetched it meanwhile.
            if let Some(cached) = from_cache() {
                return Ok(cached);
            }
            self.cache.fill(unfinished, |file| self.server.fetch_checked(path, range, digest, file, &self.cache.folder))
        })?;
        self.checked().insert(*digest);
        Ok(bytes)
    }
}

/// The bytes in `range`, if the file has them and they have `digest`.
fn checked_slice(file: &Buffer, range: &Range<u64>, digest: &Digest) -> Option<Buffer> {
    if range.end > file.length() {
        return None;
    }
    file.read_range(range.clone()).ok().filter(|slice| sha256(slice) == *digest)
}

impl RemoteStorage {
    pub(crate) fn open(mut server: Server, cache: Cache) -> Result<Self> {
        let root = server.address.to_string().into();
        let seal = Seal::fetch(&mut server, &cache)?;
        let files = CheckedFiles { server, cache: cache.into(), trusts_cache: true, checked: PerProcess::default() };
        Ok(Self::of(root, seal, files))
    }

    fn of(root: PathBuf, seal: Seal, files: CheckedFiles) -> Self {
        let pinned_address = files.server.address.pinned_to(&seal.list.package_digest());
        Self { root, pinned_address, seal, files: Arc::new(files), fetches: PerProcess::default() }
    }

    fn fetches(&self) -> &Fetches {
        self.fetches.get_or_init(Fetches::default)
    }

    fn digest_of(&self, path: &str) -> Result<&Digest> {
        let unlisted = || Error::new(ErrorKind::NotFound, "is not in the package").in_file(self.root.join(path));
        self.seal.list.digest_of(path).ok_or_else(unlisted)
    }

    fn start_fetch(&self, path: &str, digest: Digest) -> Result<Arc<Fetch>> {
        let files = self.files.clone();
        let path = path.to_owned();
        self.fetches().start(digest, move || files.get(&path, None, &digest))
    }

    fn mapped_slice(&self, path: &str, range: &Range<u64>, digest: &Digest) -> Result<Buffer> {
        let cache = &self.files.cache;
        let whole_file = self.digest_of(path)?;
        if self.files.may_use_cached(whole_file)
            && let Some(slice) = cache.get(whole_file).and_then(|file| checked_slice(&file, range, digest))
        {
            return Ok(slice);
        }
        if !self.files.server.ignores_ranges() || cache.has(digest) {
            return self.files.get(path, Some(range), digest);
        }
        checked_slice(&self.whole_file(path)?, range, digest).ok_or_else(|| {
            let message = "does not have the bytes that the package's index describes";
            Error::broken(RuleCode::IndexInvalid, message).in_file(self.root.join(path))
        })
    }

    fn whole_file(&self, path: &str) -> Result<Buffer> {
        match path {
            FILE_LIST => return Ok(self.seal.text.clone()),
            PACKAGE_DIGEST => return Ok(digest_line(&self.seal.list.package_digest()).into_bytes().into()),
            _ => {}
        }
        let digest = self.digest_of(path)?;
        if self.files.is_ready(digest) && !self.fetches().has(digest) {
            return self.files.get(path, None, digest);
        }
        self.fetches().collect(&self.start_fetch(path, *digest)?)
    }
}

impl Storage for RemoteStorage {
    fn root(&self) -> &Path {
        &self.root
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let folder = folder.to_string_lossy();
        let mut entries: Vec<Entry> = Vec::new();
        for path in self.seal.list.below(&folder) {
            let (name, kind) =
                path.split_once('/').map_or((path, EntryKind::File), |(name, _)| (name, EntryKind::Folder));
            // The paths are sorted, so those below one folder are together.
            if entries.last().is_none_or(|last| last.name != name) {
                entries.push(Entry { name: name.into(), kind });
            }
        }
        if folder.is_empty() {
            entries.push(Entry { name: PACKAGE_DIGEST.into(), kind: EntryKind::File });
        }
        Ok(entries)
    }

    fn metadata(&self, path: &str) -> Result<Option<Metadata>> {
        let kind = if path == PACKAGE_DIGEST || self.seal.list.digest_of(path).is_some() {
            EntryKind::File
        } else if self.seal.list.has_folder(path) {
            EntryKind::Folder
        } else {
            return Ok(None);
        };
        Ok(Some(Metadata { kind, length: None }))
    }

    fn open(&self, path: &str) -> Result<Arc<dyn FileHandle>> {
        Ok(Arc::new(self.whole_file(path)?))
    }

    fn pinned_address(&self) -> Option<String> {
        Some(self.pinned_address.clone())
    }

    fn bypassing_cache(&self) -> Result<Option<Arc<dyn Storage>>> {
        let mut server = self.files.server.pinned_to(self.seal.list.package_digest())?;
        let seal = Seal::from_server(&mut server, None)?;
        let cache = self.files.cache.clone();
        let files = CheckedFiles { server, cache, trusts_cache: false, checked: PerProcess::default() };
        Ok(Some(Arc::new(Self::of(self.root.clone(), seal, files))))
    }

    /// Returns a copy, since a map that the reader holds would keep its file on disk after the cache has dropped it.
    fn read_part(&self, path: &str, range: Range<u64>, digest: &Digest) -> Result<Buffer> {
        Ok(Buffer::from_slice_ref(self.mapped_slice(path, &range, digest)?.as_slice()))
    }

    fn has_part(&self, path: &str, digest: &Digest) -> bool {
        let cache = &self.files.cache;
        cache.has(digest) || self.digest_of(path).is_ok_and(|whole_file| cache.has(whole_file))
    }

    fn read_ahead(&self, upcoming: &mut dyn Iterator<Item = &str>) {
        for (position, path) in upcoming.take(PAYLOADS_AHEAD).enumerate() {
            if position >= SHARDS_AHEAD && !path.starts_with(LOOSE) {
                return;
            }
            let wanted = self.seal.list.digest_of(path).filter(|_| path != FILE_LIST);
            if let Some(digest) = wanted.filter(|digest| !self.files.is_ready(digest)) {
                // A failure is reported when the file is opened.
                let _ = self.start_fetch(path, *digest);
            }
        }
    }
}

impl fmt::Debug for RemoteStorage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RemoteStorage").field(&self.pinned_address).finish()
    }
}
