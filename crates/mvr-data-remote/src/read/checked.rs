//! Gives only bytes that have the digest asked for: those that are at hand, or else the server's.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use arrow_buffer::Buffer;
use mvr_data::Result;
use mvr_data::checksum::sha256;
use mvr_data::format::names::{Digest, LOOSE};
use mvr_data::storage::{FileHandle, map_file};
use mvr_data::threads::{PerProcess, locked};

use super::kept::KeptFiles;
use super::{Cache, Server};
use crate::net::until_intact;

const SMALL_SLICE_BYTES: usize = 4 << 10;

pub(super) struct CheckedFiles {
    pub(super) server: Arc<Server>,
    pub(super) cache: Arc<Cache>,
    /// Whether a file that was in the cache already may stand for the server's.
    pub(super) trusts_cache: bool,
    pub(super) kept: Option<Arc<KeptFiles>>,
    /// What this process has hashed: the digest of a cached file, and that of the file or of a slice of it.
    checked: PerProcess<Mutex<HashSet<(Digest, Digest)>>>,
}

/// The bytes in `range`, if the file has them.
pub(super) fn slice_of(file: &Buffer, range: &Range<u64>) -> Option<Buffer> {
    (range.end <= file.length()).then(|| file.read_range(range.clone()).ok()).flatten()
}

impl CheckedFiles {
    pub(super) fn new(
        server: Arc<Server>,
        cache: Arc<Cache>,
        trusts_cache: bool,
        kept: Option<Arc<KeptFiles>>,
    ) -> Self {
        Self { server, cache, trusts_cache, kept, checked: PerProcess::default() }
    }

    fn checked(&self) -> MutexGuard<'_, HashSet<(Digest, Digest)>> {
        locked(self.checked.get_or_init(Mutex::default))
    }

    fn is_checked(&self, digest: &Digest) -> bool {
        self.checked().contains(&(*digest, *digest))
    }

    fn kept(&self, digest: &Digest) -> Option<Buffer> {
        self.kept.as_ref()?.get(digest)
    }

    /// Whether these bytes can be had without the server, unless they turn out to be damaged.
    pub(super) fn has(&self, digest: &Digest) -> bool {
        self.kept(digest).is_some() || self.cache.has(digest)
    }

    /// Whether these bytes can be had without the server, and without hashing them.
    pub(super) fn is_ready(&self, digest: &Digest) -> bool {
        self.kept(digest).is_some() || (self.is_checked(digest) && self.cache.has(digest))
    }

    /// The bytes with this digest, if they are at hand and intact.
    pub(super) fn at_hand(&self, digest: &Digest) -> Option<Buffer> {
        let is_intact = |cached: &Buffer| self.is_checked(digest) || (self.trusts_cache && sha256(cached) == *digest);
        self.kept(digest).or_else(|| {
            let cached = self.cache.get(digest).filter(is_intact)?;
            self.checked().insert((*digest, *digest));
            Some(cached)
        })
    }

    /// A slice of the file whose digest is `whole_file`, if that is at hand and the slice is intact.
    pub(super) fn slice_at_hand(&self, whole_file: &Digest, range: &Range<u64>, digest: &Digest) -> Option<Buffer> {
        let cached = || self.cache.get(whole_file).filter(|_| self.trusts_cache || self.is_checked(whole_file));
        let slice = slice_of(&self.kept(whole_file).or_else(cached)?, range)?;
        // The range is in the key, since an index that is wrong may give one digest to two of them.
        let key = (*whole_file, sha256(&[&digest[..], &range.start.to_le_bytes(), &range.end.to_le_bytes()].concat()));
        if !self.checked().contains(&key) {
            if sha256(&slice) != *digest {
                return None;
            }
            // A small slice is hashed as quickly as it is looked up, and there may be millions.
            if slice.len() > SMALL_SLICE_BYTES {
                self.checked().insert(key);
            }
        }
        Some(slice)
    }

    /// A file, or a range of it, whose SHA-256 is `digest`.
    pub(super) fn get(&self, path: &str, range: Option<&Range<u64>>, digest: &Digest) -> Result<Buffer> {
        // A loose payload is read once.
        let kept = self.kept.as_ref().filter(|_| !path.starts_with(LOOSE));
        let bytes = until_intact(|| {
            if let Some(bytes) = self.at_hand(digest) {
                return Ok(bytes);
            }
            if let Some((kept, mut file)) = kept.and_then(|kept| Some((kept, kept.new_file()?))) {
                self.server.fetch_checked(path, range, digest, &mut file, &kept.folder)?;
                return Ok(map_file(&file)?);
            }
            self.cache.making_room(|| self.fetch_into_cache(path, range, digest))
        })?;
        kept.inspect(|kept| kept.keep(digest, &bytes));
        Ok(bytes)
    }

    fn fetch_into_cache(&self, path: &str, range: Option<&Range<u64>>, digest: &Digest) -> Result<Buffer> {
        let unfinished = self.cache.start_file(digest)?;
        // Another thread or process may have fetched it meanwhile.
        if let Some(bytes) = self.at_hand(digest) {
            return Ok(bytes);
        }
        let bytes = self
            .cache
            .fill(unfinished, |file| self.server.fetch_checked(path, range, digest, file, &self.cache.folder))?;
        self.checked().insert((*digest, *digest));
        Ok(bytes)
    }

    /// Takes in bytes that were fetched with others, and that have `digest`.
    pub(super) fn put(&self, digest: &Digest, bytes: &[u8]) -> Result<Buffer> {
        let stored = match self.kept.as_ref().and_then(|kept| kept.new_file()) {
            Some(mut file) => file.write_all(bytes).and_then(|()| map_file(&file))?,
            None => {
                let cached = self.cache.put(digest, bytes)?;
                self.checked().insert((*digest, *digest));
                cached
            }
        };
        self.kept.as_ref().inspect(|kept| kept.keep(digest, &stored));
        Ok(stored)
    }
}
