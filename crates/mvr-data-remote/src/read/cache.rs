//! Fetched files, each named by its digest. The least recently used go first.
//!
//! Processes share it without a lock. A file appears by a rename, and one that is removed stays readable to whoever has
//! it open. Nothing is synced or trusted: a reader checks what it finds.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::SystemTime;

use arrow_buffer::Buffer;
use mvr_data::checksum::forget_verified_files;
use mvr_data::error::InFile;
use mvr_data::format::names::{Digest, parse_digest};
use mvr_data::storage::{CACHE_VARIABLE, CacheFolder, map_file, writes};
use mvr_data::{Error, ErrorKind, Result, limits, progress};

use super::unfinished::{ABANDONED_AFTER, UNFINISHED, Unfinished};
use crate::net::is_disk_full;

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
    pub(super) limit: u64,
    /// The bytes that this process may add before it counts again.
    allowance: AtomicI64,
    has_counted: AtomicBool,
}

struct CachedFile {
    path: PathBuf,
    bytes: u64,
    last_use: SystemTime,
    is_finished: bool,
}

impl CachedFile {
    fn size_on_disk(&self) -> u64 {
        self.bytes.max(BLOCK_BYTES)
    }

    fn is_being_fetched(&self) -> bool {
        !self.is_finished && self.last_use.elapsed().unwrap_or_default() < ABANDONED_AFTER
    }
}

fn total_size(files: &[CachedFile]) -> u64 {
    files.iter().map(CachedFile::size_on_disk).sum()
}

/// Removes the least recently used files until the rest take at most `most_bytes`. Returns what they take.
fn remove_oldest(mut files: Vec<CachedFile>, most_bytes: u64) -> u64 {
    let mut total = total_size(&files);
    files.sort_unstable_by_key(|file| std::cmp::Reverse(file.last_use));
    while total > most_bytes
        && let Some(oldest) = files.pop()
    {
        if !oldest.is_being_fetched() && writes::remove_file(&oldest.path).is_ok() {
            total -= oldest.size_on_disk();
        }
    }
    total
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
    if error.kind() == ErrorKind::Cancelled || is_disk_full(&error) {
        return error;
    }
    error.followed_by(format!("this is the cache of fetched files, which {CACHE_VARIABLE} moves"))
}

fn advise_on_full_disk(error: Error) -> Error {
    let advice = format!(
        "the cache of fetched files has made all the room that it can; free more, or move it with {CACHE_VARIABLE}"
    );
    error.followed_by(advice)
}

impl Cache {
    pub(crate) fn from_environment() -> Result<Self> {
        Ok(Self::new(CacheFolder::from_environment()?, limits::CACHE_BYTES.value()?))
    }

    pub(crate) fn new(root: CacheFolder, limit: u64) -> Self {
        Self {
            folder: root.root().join(OWN_FOLDER),
            root,
            limit,
            allowance: AtomicI64::new(0),
            has_counted: AtomicBool::new(false),
        }
    }

    /// The bytes that it can be sure to hold: its limit, or what is free on its disk.
    pub(super) fn room(&self) -> u64 {
        let nearest = self.folder.ancestors().find(|folder| folder.exists());
        nearest.and_then(writes::free_bytes).map_or(self.limit, |free| free.min(self.limit))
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
        self.making_room(|| self.fill(self.new_file(key, Unfinished::unannounced)?, |file| Ok(file.write_all(bytes)?)))
    }

    /// Repeats `write` while the disk is full and the cache has files to give up.
    pub(super) fn making_room<T>(&self, mut write: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            match write() {
                Err(error) if is_disk_full(&error) => {
                    let files = self.files()?;
                    let total = total_size(&files);
                    if remove_oldest(files, total / 2) == total {
                        return Err(advise_on_full_disk(error));
                    }
                }
                written => return written,
            }
        }
    }

    /// Starts the file under `key`, once no other thread or process is fetching it.
    pub(super) fn start_file(&self, key: &Digest) -> Result<Unfinished> {
        self.new_file(key, Unfinished::start)
    }

    fn new_file(&self, key: &Digest, start: fn(&Path, &Digest) -> Result<Unfinished>) -> Result<Unfinished> {
        self.root.create(OWN_FOLDER).map_err(unusable)?;
        // The limit may have been lowered since the cache was filled.
        if !self.has_counted.swap(true, Relaxed) {
            self.trim()?;
        }
        start(&self.folder, key).map_err(unusable)
    }

    /// Keeps what `write` writes, if it succeeds. The bytes are returned even if they do not fit the cache.
    pub(super) fn fill(&self, unfinished: Unfinished, write: impl FnOnce(&mut File) -> Result<()>) -> Result<Buffer> {
        let Unfinished { digest, mut file, announcement } = unfinished;
        write(file.as_file_mut())?;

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
        let files = self.files()?;
        let mut total = total_size(&files);
        let share = self.limit / SHARES;
        if total > self.limit {
            total = remove_oldest(files, self.limit - share);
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
            let is_finished = parse_digest(name).is_some();
            let is_ours = is_finished || name.starts_with(UNFINISHED.as_bytes());
            // Another process may have removed it since it was listed.
            // A link that announces a fetch has the age of its file.
            if is_ours && let Ok(found) = entry.metadata() {
                let last_use = entry.path().metadata().unwrap_or(found.clone()).modified()?;
                files.push(CachedFile { path: entry.path(), bytes: found.len(), last_use, is_finished });
            }
        }
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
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
    fn a_lowered_limit_holds_before_anything_is_written() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_of_three_files(folder.path());
        (0..3).for_each(|number| drop(cache.put(&[number; 32], &[0; FILE_BYTES]).unwrap()));
        drop(Cache::new(CacheFolder::at(folder.path().into()), 0).start_file(&[3; 32]).unwrap());
        assert_eq!(cache.files().unwrap().len(), 0);
    }

    #[test]
    fn on_a_full_disk_it_gives_up_files_until_the_write_fits() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_of_three_files(folder.path());
        (0..3).for_each(|number| drop(cache.put(&[number; 32], &[0; FILE_BYTES]).unwrap()));
        let full = || Error::from(std::io::Error::from_raw_os_error(28));
        let fits_beside_one = || Some(cache.files()?.len()).filter(|count| *count <= 1).ok_or_else(full);
        assert_eq!(cache.making_room(fits_beside_one).unwrap(), 1);
        let error = cache.making_room(|| Err::<(), _>(full())).unwrap_err();
        assert!(error.to_string().contains("all the room") && cache.files().unwrap().is_empty(), "{error}");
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
