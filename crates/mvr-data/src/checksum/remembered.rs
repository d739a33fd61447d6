//! The digests of local files that were hashed before, so that a second job need not hash them again.
//!
//! Each package has one file in the cache, to which records are appended. A record ties a file's [`Stamp`] to its
//! digest. It only saves time, so a cache that cannot be read or written is no error.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use super::{hash_files, hash_on_this_thread, sha256};
use crate::error::{InFile, Result};
use crate::format::names::{Digest, LOOSE};
use crate::storage::{CacheFolder, PackageFiles, Stamp};
use crate::threads::{PerProcess, locked};

const FOLDER: &str = "verified";
/// A smaller file is hashed about as quickly as its record is written.
const SMALLEST_RECORDED_BYTES: u64 = 64 << 10;
/// A record is a key, a digest, and the hash of both.
const RECORD_BYTES: usize = 96;
/// Records of files that have changed pile up, so past this size the package's file starts afresh.
const MOST_BYTES: u64 = 32 << 20;

/// Identifies one version of a file, or of a range in it. It is taken before the bytes are read.
#[derive(Debug, Clone, Copy)]
pub(super) struct Version {
    key: Digest,
    pub(super) stamp: Option<Stamp>,
    /// Whether any later write is sure to make another version.
    pub(super) is_settled: bool,
}

impl Version {
    pub(super) fn of(files: &PackageFiles, path: &str) -> Self {
        let stamp = files.stamp(path);
        let key = sha256(&[path.as_bytes(), &stamp.map(Stamp::to_bytes).unwrap_or_default()].concat());
        Self { key, stamp, is_settled: stamp.is_some_and(Stamp::is_settled) }
    }

    pub(super) fn of_range(self, range: &Range<u64>) -> Self {
        Self { key: sha256(&[&self.key[..], &range.start.to_le_bytes(), &range.end.to_le_bytes()].concat()), ..self }
    }

    pub(super) fn is_small(self) -> bool {
        self.stamp.is_none_or(|stamp| stamp.length < SMALLEST_RECORDED_BYTES)
    }
}

/// What is known of one package's files, from the cache and from this job.
#[derive(Debug)]
pub(crate) struct Remembered {
    pub(super) files: PackageFiles,
    cache: Option<CacheFolder>,
    digests: PerProcess<Mutex<HashMap<Digest, Digest>>>,
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

impl Remembered {
    pub(crate) fn of(files: &PackageFiles) -> Self {
        Self::in_cache(files, CacheFolder::from_environment().ok())
    }

    fn in_cache(files: &PackageFiles, cache: Option<CacheFolder>) -> Self {
        Self { files: files.clone(), cache, digests: PerProcess::new() }
    }

    fn path(&self) -> Option<PathBuf> {
        let package = hex::encode(&sha256(self.files.root().as_os_str().as_encoded_bytes())[..16]);
        Some(self.cache.as_ref()?.root().join(FOLDER).join(format!("{}-{package}", user())))
    }

    fn digests(&self) -> MutexGuard<'_, HashMap<Digest, Digest>> {
        locked(self.digests.get_or_init(|| Mutex::new(self.read_records().unwrap_or_default())))
    }

    fn read_records(&self) -> Option<HashMap<Digest, Digest>> {
        let mut file = File::open(self.path()?).ok()?;
        // In a shared cache, another user's records are not trusted.
        let length = file.metadata().ok().filter(|found| found.uid() == user())?.len();
        if length > MOST_BYTES || !length.is_multiple_of(RECORD_BYTES as u64) {
            self.forget();
            return None;
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let intact = |record: &[u8]| match record.as_chunks::<32>().0 {
            [key, digest, check] if sha256(&record[..64]) == *check => Some((*key, *digest)),
            _ => None,
        };
        Some(bytes.chunks(RECORD_BYTES).filter_map(intact).collect())
    }

    fn append_records(&self, records: &[u8]) -> Option<()> {
        self.cache.as_ref()?.create(FOLDER).ok()?;
        File::options().create(true).append(true).mode(0o600).open(self.path()?).ok()?.write_all(records).ok()
    }

    pub(super) fn digest_of(&self, version: Version) -> Option<Digest> {
        self.digests().get(&version.key).copied()
    }

    /// Whether the file is known to have this digest as it is now, and a write would have shown.
    pub(crate) fn vouches_for(&self, path: &str, digest: &Digest) -> bool {
        let version = Version::of(&self.files, path);
        version.is_settled && self.digest_of(version) == Some(*digest)
    }

    /// Records the digest of a file that was cloned or linked, if it still has the stamp that this gave it.
    ///
    /// Making a link changes a file's stamp, so without this each update would hash the whole package again.
    pub(crate) fn keep_shared(&self, path: &str, stamp: Stamp, is_link: bool, digest: Digest) {
        let version = Version::of(&self.files, path);
        if version.stamp == Some(stamp) {
            // A link has kept its old time of modification, which any write would change.
            self.keep([(Version { is_settled: version.is_settled || is_link, ..version }, digest)]);
        }
    }

    pub(super) fn keep(&self, hashed: impl IntoIterator<Item = (Version, Digest)>) {
        let mut records = Vec::new();
        for (version, digest) in hashed {
            let is_new = self.digests().insert(version.key, digest).is_none();
            if is_new && version.is_settled && !version.is_small() {
                let record = [version.key, digest].concat();
                records.extend([&record[..], &sha256(&record)].concat());
            }
        }
        if !records.is_empty() {
            self.append_records(&records);
        }
    }

    /// The digest of each file. Only those that are not remembered are hashed, on all cores.
    pub(crate) fn hash(&self, paths: &[Box<str>]) -> Result<Vec<Digest>> {
        // Asking a loose payload for its stamp costs as much as hashing it.
        let stamped = paths.iter().filter(|path| !path.starts_with(LOOSE));
        let versions: HashMap<_, _> = stamped.map(|path| (&**path, Version::of(&self.files, path))).collect();
        let digests = hash_files(&self.files, paths, |path| self.digest_of(*versions.get(path)?))?;
        self.keep(paths.iter().zip(&digests).filter_map(|(path, digest)| Some((*versions.get(&**path)?, *digest))));
        Ok(digests)
    }

    /// The digest of one file, without starting a thread.
    pub(super) fn hash_one(&self, path: &str, version: Version) -> Result<Digest> {
        if let Some(digest) = self.digest_of(version) {
            return Ok(digest);
        }
        let digest = hash_on_this_thread(&self.files, &[path.into()])?[0];
        self.keep([(version, digest)]);
        Ok(digest)
    }

    /// Drops the package's records. A failing disk can change a file's bytes and leave its stamp.
    pub(crate) fn forget(&self) {
        if let Some(path) = self.path() {
            // There may be none.
            let _ = fs::remove_file(path);
        }
    }
}

/// Drops the records of all packages.
pub fn forget_verified_files(cache: &CacheFolder) -> Result<()> {
    let folder = cache.root().join(FOLDER);
    let prefix = format!("{}-", user());
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            fs::remove_file(entry.path()).in_file(entry.path())?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A folder with one large file, whose stamp has settled, and a cache beside it.
    fn settled_file() -> (tempfile::TempDir, PackageFiles, CacheFolder) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("shard"), vec![7; 100_000]).unwrap();
        let files = PackageFiles::local(folder.path()).unwrap();
        while !Version::of(&files, "shard").is_settled {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let cache = CacheFolder::at(folder.path().join("cache"));
        (folder, files, cache)
    }

    fn recalled(files: &PackageFiles, cache: &CacheFolder) -> Option<Digest> {
        Remembered::in_cache(files, Some(cache.clone())).digest_of(Version::of(files, "shard"))
    }

    #[test]
    fn a_digest_is_remembered_until_the_file_is_written_even_if_its_time_is_set_back() {
        let (folder, files, cache) = settled_file();
        assert_eq!(recalled(&files, &cache), None);
        Remembered::in_cache(&files, Some(cache.clone())).hash(&["shard".into()]).unwrap();
        assert_eq!(recalled(&files, &cache), Some(sha256(&vec![7; 100_000])));

        let mut file = File::options().write(true).open(folder.path().join("shard")).unwrap();
        let modified = file.metadata().unwrap().modified().unwrap();
        file.write_all(&[8]).unwrap();
        file.set_modified(modified).unwrap();
        assert_eq!(recalled(&files, &cache), None);
    }

    #[test]
    fn a_damaged_record_is_not_believed() {
        let (_folder, files, cache) = settled_file();
        let remembered = Remembered::in_cache(&files, Some(cache.clone()));
        remembered.hash(&["shard".into()]).unwrap();
        let sound = fs::read(remembered.path().unwrap()).unwrap();
        for position in 0..sound.len() {
            let mut damaged = sound.clone();
            damaged[position] ^= 1;
            fs::write(remembered.path().unwrap(), damaged).unwrap();
            assert_eq!(recalled(&files, &cache), None, "byte {position}");
        }
    }

    #[test]
    fn hashing_works_where_the_cache_cannot_be_written() {
        let (folder, files, _) = settled_file();
        let below_a_file = CacheFolder::at(folder.path().join("shard/cache"));
        let digests = Remembered::in_cache(&files, Some(below_a_file)).hash(&["shard".into()]).unwrap();
        assert_eq!(digests, [sha256(&vec![7; 100_000])]);
    }
}
