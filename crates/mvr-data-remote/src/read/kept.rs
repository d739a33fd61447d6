//! The files that one job has fetched and will read again, however small the cache is.
//!
//! The first ones stay mapped in the cache. The rest go into files without names beside the job's output, which vanish
//! even if it is killed.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use arrow_buffer::Buffer;
use mvr_data::format::names::Digest;
use mvr_data::storage::writes::free_bytes;
use mvr_data::threads::{PerProcess, locked};

use super::Cache;

/// They take at most one part in this many of the free space, which the job's output needs too.
const SHARES_OF_FREE_SPACE: u64 = 10;
/// Each file may be a map, of which Linux gives a process about 65,000.
const MOST_FILES: usize = 20_000;

pub(super) struct KeptFiles {
    pub(super) folder: PathBuf,
    /// How many bytes may stay in the cache, where they must leave room for others.
    room_in_cache: u64,
    room_in_all: u64,
    held: PerProcess<Mutex<Held>>,
}

#[derive(Default)]
struct Held {
    files: HashMap<Digest, Buffer>,
    bytes: u64,
}

impl KeptFiles {
    pub(super) fn new(folder: PathBuf, cache: &Cache) -> Self {
        let room_in_cache = cache.room() / 2;
        let room_in_all = room_in_cache + free_bytes(&folder).unwrap_or(0) / SHARES_OF_FREE_SPACE;
        Self { folder, room_in_cache, room_in_all, held: PerProcess::default() }
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        locked(self.held.get_or_init(Mutex::default))
    }

    fn has_room(&self, held: &Held) -> bool {
        held.bytes < self.room_in_all && held.files.len() < MOST_FILES
    }

    pub(super) fn get(&self, digest: &Digest) -> Option<Buffer> {
        self.held().files.get(digest).cloned()
    }

    /// Keeps checked bytes, if there is room.
    pub(super) fn keep(&self, digest: &Digest, bytes: &Buffer) {
        let mut held = self.held();
        if self.has_room(&held) && held.files.insert(*digest, bytes.clone()).is_none() {
            held.bytes += bytes.len() as u64;
        }
    }

    /// The file to fetch into, unless the next fetch belongs in the cache.
    pub(super) fn new_file(&self) -> Option<File> {
        let held = self.held();
        let is_needed = held.bytes >= self.room_in_cache && self.has_room(&held);
        is_needed.then(|| tempfile::tempfile_in(&self.folder).ok()).flatten()
    }
}
