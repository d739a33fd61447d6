//! Fetched files, each named by its digest. The least recently used go first.
//!
//! Processes share it without a lock. A file appears by a rename, and one that is removed stays readable to whoever has
//! it open. Nothing is synced or trusted: a reader checks what it finds.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use arrow_buffer::Buffer;
use mvr_data::checksum::forget_verified_files;
use mvr_data::error::InFile;
use mvr_data::format::names::{Digest, parse_digest};
use mvr_data::storage::{CACHE_VARIABLE, CacheFolder, map_file, writes};
use mvr_data::{Error, ErrorKind, Result, limits, progress, spelling};

use super::unfinished::{UNFINISHED, Unfinished};
use crate::net::DISK_FULL;

/// The cache has a folder of its own, since the variable may name one that holds other things.
const OWN_FOLDER: &str = "sha256";
/// What a file takes on disk, however small it is.
const BLOCK_BYTES: u64 = 4096;
/// A process may add `limit / SHARES` bytes before it counts again what all processes have added.
const SHARES: u64 = 16;

#[derive(Debug)]
pub(crate) struct Cache {
    root: CacheFolder,
    pub(super) folder: PathBuf,
    limit: u64,
    /// The bytes that this process may add before it counts again.
    allowance: AtomicI64,
}

struct CachedFile {
    path: PathBuf,
    bytes: u64,
    last_use: SystemTime,
}

/// What the cache of fetched files holds.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct CacheUsage {
    /// The folder: `MVR_DATA_CACHE`, or `mvr-data` in the platform's cache folder.
    #[serde(skip)]
    pub path: PathBuf,
    /// The number of files.
    pub files: usize,
    /// The files' total size in bytes.
    pub bytes: u64,
    /// The most bytes that it keeps: `MVR_DATA_CACHE_BYTES`, or 20 GiB.
    pub limit: u64,
}

/// Says what the cache holds.
pub fn cache_usage() -> Result<CacheUsage> {
    let cache = Cache::from_environment()?;
    let files = cache.files()?;
    let bytes = files.iter().map(|file| file.bytes).sum();
    Ok(CacheUsage { path: cache.root.root().into(), files: files.len(), bytes, limit: cache.limit })
}

/// Empties the cache, and says what it held. Jobs fetch and verify again what they need.
pub fn clear_cache() -> Result<CacheUsage> {
    let usage = cache_usage()?;
    let cache = Cache::from_environment()?;
    for file in cache.files()? {
        writes::remove_file(&file.path)?;
    }
    forget_verified_files(&cache.root)?;
    Ok(usage)
}

fn unusable(error: Error) -> Error {
    if error.kind() == ErrorKind::Cancelled {
        return error;
    }
    error.followed_by(format!("this is the cache of fetched files, which {CACHE_VARIABLE} moves"))
}

fn advise_if_full(error: Error) -> Error {
    if error.raw_os_error() != Some(DISK_FULL) {
        return error;
    }
    let clear = spelling::either("`mvrdata cache --clear`", "cache(clear=True)");
    unusable(error).followed_by(format!("{} bounds it, and {clear} empties it", limits::CACHE_BYTES.variable()))
}

impl Cache {
    pub(crate) fn from_environment() -> Result<Self> {
        Ok(Self::new(CacheFolder::from_environment()?, limits::CACHE_BYTES.value()?))
    }

    pub(crate) fn new(root: CacheFolder, limit: u64) -> Self {
        Self { folder: root.root().join(OWN_FOLDER), root, limit, allowance: AtomicI64::new(0) }
    }

    fn path_of(&self, key: &Digest) -> PathBuf {
        self.folder.join(hex::encode(key))
    }

    pub(super) fn has(&self, key: &Digest) -> bool {
        self.path_of(key).exists()
    }

    /// The bytes under `key`, unchecked. A file that cannot be read counts as absent.
    pub(crate) fn get(&self, key: &Digest) -> Option<Buffer> {
        let file = File::open(self.path_of(key)).ok()?;
        // This fails if the file belongs to another user.
        let _ = file.set_modified(SystemTime::now());
        map_file(&file).ok()
    }

    pub(super) fn put(&self, key: &Digest, bytes: &[u8]) -> Result<Buffer> {
        self.fill(self.start_file(key)?, |file| Ok(file.write_all(bytes)?))
    }

    /// Starts the file under `key`, once no other thread or process is fetching it.
    pub(super) fn start_file(&self, key: &Digest) -> Result<Unfinished> {
        self.root.create(OWN_FOLDER).map_err(unusable)?;
        Unfinished::start(&self.folder, key).map_err(unusable)
    }

    /// Keeps what `write` writes, if it succeeds. The bytes are returned even if they do not fit the cache.
    pub(super) fn fill(&self, unfinished: Unfinished, write: impl FnOnce(&mut File) -> Result<()>) -> Result<Buffer> {
        let Unfinished { digest, mut file, announcement } = unfinished;
        write(file.as_file_mut()).map_err(advise_if_full)?;

        file.rewind()?;
        let bytes = map_file(file.as_file()).in_file(file.path())?;
        let size = BLOCK_BYTES.max(bytes.len() as u64);
        // The rename fails if another process has emptied the cache meanwhile.
        let is_kept = size <= self.limit && file.persist(self.path_of(&digest)).is_ok();
        drop(announcement);
        if is_kept {
            let allowance_before = self.allowance.fetch_sub(size as i64, Relaxed);
            if allowance_before < size as i64 {
                self.trim()?;
            }
        }
        Ok(bytes)
    }

    /// Removes the least recently used files if the cache is past its limit.
    fn trim(&self) -> Result<()> {
        let mut files = self.files()?;
        let size_of = |file: &CachedFile| file.bytes.max(BLOCK_BYTES);
        let mut total: u64 = files.iter().map(size_of).sum();
        let share = self.limit / SHARES;
        if total > self.limit {
            files.sort_unstable_by_key(|file| std::cmp::Reverse(file.last_use));
            while total > self.limit - share
                && let Some(oldest) = files.pop()
            {
                if writes::remove_file(&oldest.path).is_ok() {
                    total -= size_of(&oldest);
                }
            }
        }
        self.allowance.store(self.limit.saturating_sub(total).min(share) as i64, Relaxed);
        Ok(())
    }

    /// The cache's own files, with those that are being fetched or that a killed process left.
    fn files(&self) -> Result<Vec<CachedFile>> {
        let mut files = Vec::new();
        if !self.folder.exists() {
            return Ok(files);
        }
        for entry in self.folder.read_dir().in_file(&self.folder).map_err(unusable)?.flatten() {
            progress::check_cancelled()?;
            let name = entry.file_name();
            let name = name.as_encoded_bytes();
            let is_ours = parse_digest(name).is_some() || name.starts_with(UNFINISHED.as_bytes());
            // Another process may have removed it since it was listed.
            if is_ours && let Ok(found) = entry.metadata() {
                files.push(CachedFile { path: entry.path(), bytes: found.len(), last_use: found.modified()? });
            }
        }
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::time::Duration;

    use super::*;

    const FILE_BYTES: usize = 10_000;

    fn cache_of_three_files(folder: &Path) -> Cache {
        Cache::new(CacheFolder::at(folder.into()), FILE_BYTES as u64 * 7 / 2)
    }

    #[test]
    fn the_least_recently_used_file_goes_and_stays_readable() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_of_three_files(folder.path());
        let mut open_files = Vec::new();
        for number in 0..3 {
            open_files.push(cache.put(&[number; 32], &[number; FILE_BYTES]).unwrap());
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(number.into());
            File::open(cache.path_of(&[number; 32])).unwrap().set_modified(long_ago).unwrap();
        }
        cache.get(&[0; 32]).unwrap();
        cache.put(&[3; 32], &[3; FILE_BYTES]).unwrap();
        assert_eq!([0, 1, 2, 3].map(|number| cache.has(&[number; 32])), [true, false, true, true]);
        assert_eq!(open_files[1].as_slice(), [1; FILE_BYTES]);
    }

    #[test]
    fn a_file_past_the_limit_is_read_but_not_kept() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_of_three_files(folder.path());
        cache.put(&[0; 32], b"small").unwrap();
        assert_eq!(cache.put(&[1; 32], &[1; 4 * FILE_BYTES]).unwrap().len(), 4 * FILE_BYTES);
        assert_eq!(cache.files().unwrap().len(), 1);
    }

    #[test]
    fn a_failed_write_leaves_nothing_and_a_strangers_file_is_never_touched() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_of_three_files(folder.path());
        assert!(cache.fill(cache.start_file(&[0; 32]).unwrap(), |_| Err(Error::invalid("damaged"))).is_err());
        std::fs::write(cache.folder.join("notes.txt"), [0; 4 * FILE_BYTES]).unwrap();
        cache.trim().unwrap();
        let names: Vec<_> = cache.folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!(names, ["notes.txt"]);
    }
}
