//! A local package whose files are verified as a job reads them, as those from a server are.
//!
//! The files that a scan will open next are hashed on other threads meanwhile, so each is read from disk once.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use arrow_buffer::Buffer;

use super::remembered::{Remembered, Version};
use super::verify::{changed_file, sealed_list, unlisted_file};
use super::{FileList, sha256};
use crate::error::Result;
use crate::format::names::{Digest, LOOSE, PACKAGE_DIGEST};
use crate::progress::{self, Progress};
use crate::storage::{Entry, FileHandle, FileStream, Metadata, PackageFiles, Storage};
use crate::threads::{PerProcess, locked};

/// The files that are hashed together. This many fill the vector lanes of two threads.
const FILES_AT_ONCE: usize = 16;
/// How often a job that waits for a hash looks for a cancellation.
const TICK: Duration = Duration::from_millis(50);

/// Verifies each file of a local package when it is first read. Clones share what has been verified.
#[derive(Debug, Clone)]
pub(crate) struct VerifyingStorage(Arc<AssertUnwindSafe<Verifier>>);

#[derive(Debug)]
struct Verifier {
    list: FileList,
    remembered: Remembered,
    state: PerProcess<(Mutex<State>, Condvar)>,
}

#[derive(Debug, Default)]
struct State {
    /// The files that other threads are hashing.
    hashing: HashSet<Box<str>>,
    /// The files that were opened, with their versions at that time.
    given: HashMap<Box<str>, Version>,
}

impl VerifyingStorage {
    /// Wraps a package's files. Returns `None` if the package has no checksum.
    pub(crate) fn new(files: &PackageFiles) -> Result<Option<Self>> {
        let remembered = Remembered::of(files);
        let Some(list) = sealed_list(&remembered)? else { return Ok(None) };
        Ok(Some(Self(Arc::new(AssertUnwindSafe(Verifier { list, remembered, state: PerProcess::new() })))))
    }

    fn files(&self) -> &PackageFiles {
        &self.0.remembered.files
    }

    fn state(&self) -> &(Mutex<State>, Condvar) {
        self.0.state.get_or_init(Default::default)
    }

    /// Whether every file that was opened and `matters` is sure to be unchanged, so that what was read from it holds.
    pub(crate) fn is_unchanged(&self, matters: impl Fn(&str) -> bool) -> bool {
        let state = locked(&self.state().0);
        let mut files = state.given.iter().filter(|(path, _)| matters(path));
        files.all(|(path, then)| then.is_settled && self.files().stamp(path) == then.stamp)
    }

    fn current_version(&self, path: &str) -> Version {
        let version = Version::of(self.files(), path);
        // A payload is read anew each time, and there may be millions.
        if !path.starts_with(LOOSE) {
            locked(&self.state().0).given.entry(path.into()).or_insert(version);
        }
        version
    }

    /// Hashes those of `paths` that nobody is hashing yet, on threads of their own.
    fn start_hashing(&self, mut paths: Vec<Box<str>>) {
        paths.retain(|path| locked(&self.state().0).hashing.insert(path.clone()));
        let (storage, for_thread) = (self.clone(), paths.clone());
        let hash = move || {
            // A failure comes up again when the file is opened.
            let _ = storage.0.remembered.hash(&for_thread);
            storage.end_hashing(&for_thread);
        };
        if !paths.is_empty() && std::thread::Builder::new().spawn(hash).is_err() {
            self.end_hashing(&paths);
        }
    }

    fn end_hashing(&self, paths: &[Box<str>]) {
        let (state, ended) = self.state();
        locked(state).hashing.retain(|path| !paths.contains(path));
        ended.notify_all();
    }

    fn wait_for_hash(&self, path: &str) -> Result<()> {
        let (state, ended) = self.state();
        let mut state = locked(state);
        while state.hashing.contains(path) {
            progress::check_cancelled()?;
            state = ended.wait_timeout(state, TICK).unwrap_or_else(PoisonError::into_inner).0;
        }
        Ok(())
    }

    fn needs_thread(&self, path: &str, version: Version) -> bool {
        !version.is_small() && !path.starts_with(LOOSE) && self.0.remembered.digest_of(version).is_none()
    }

    fn sealed_digest(&self, path: &str) -> Result<&Digest> {
        self.0.list.digest_of(path).ok_or_else(|| unlisted_file(self.files(), path))
    }

    fn require_intact(&self, path: &str) -> Result<()> {
        if path == PACKAGE_DIGEST {
            return Ok(());
        }
        let sealed = self.sealed_digest(path)?;
        let version = self.current_version(path);
        if self.needs_thread(path, version) {
            self.start_hashing(vec![path.into()]);
            self.wait_for_hash(path)?;
        }
        // Under a handle of its own, so that these bytes do not count as the job's progress.
        if Progress::new().watch(|| self.0.remembered.hash_one(path, version))? != *sealed {
            return Err(changed_file(self.files(), path));
        }
        Ok(())
    }
}

impl Storage for VerifyingStorage {
    fn root(&self) -> &Path {
        self.files().root()
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        self.files().list(folder)
    }

    fn metadata(&self, path: &str) -> Result<Option<Metadata>> {
        self.files().metadata(path)
    }

    fn open(&self, path: &str) -> Result<Arc<dyn FileHandle>> {
        self.require_intact(path)?;
        self.files().open(path)
    }

    fn stream(&self, path: &str) -> Result<FileStream> {
        self.require_intact(path)?;
        self.files().stream(path)
    }

    fn verifies_reads(&self) -> bool {
        true
    }

    fn reads_are_costly(&self) -> bool {
        self.files().reads_are_costly()
    }

    fn copies_reads(&self) -> bool {
        self.files().copies_reads()
    }

    fn read_part(&self, path: &str, range: Range<u64>, digest: &Digest) -> Result<Buffer> {
        let remembered = &self.0.remembered;
        let file = self.current_version(path);
        let is_file_intact = remembered.digest_of(file).as_ref() == Some(self.sealed_digest(path)?);
        let slice = file.of_range(&range);
        let bytes = self.files().read_part(path, range, digest)?;
        if !is_file_intact && remembered.digest_of(slice).as_ref() != Some(digest) {
            if sha256(&bytes) != *digest {
                return Err(changed_file(self.files(), path));
            }
            remembered.keep([(slice, *digest)]);
        }
        Ok(bytes)
    }

    fn read_ahead(&self, upcoming: &mut dyn Iterator<Item = &str>) {
        let is_wanted = |path: &str| {
            let is_started = locked(&self.state().0).hashing.contains(path);
            !is_started && self.needs_thread(path, Version::of(self.files(), path))
        };
        let upcoming: Vec<_> = upcoming.take(FILES_AT_ONCE + FILES_AT_ONCE / 2).collect();
        // A new group starts while the last half of the one before is still to be read.
        let (near, far) = upcoming.split_at(upcoming.len().min(FILES_AT_ONCE / 2 + 1));
        if [near.first(), near.last()].into_iter().flatten().any(|path| is_wanted(path)) {
            let wanted = near.iter().chain(far).filter(|path| is_wanted(path));
            self.start_hashing(wanted.take(FILES_AT_ONCE).map(|&path| path.into()).collect());
        }
    }
}
