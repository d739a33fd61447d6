//! A package on a server, as the core reads it.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_buffer::Buffer;
use mvr_data::checksum::{digest_line, sha256};
use mvr_data::format::names::{Digest, FILE_LIST, LOOSE, PACKAGE_DIGEST};
use mvr_data::storage::{Entry, EntryKind, FileHandle, Metadata, Part, Storage};
use mvr_data::threads::PerProcess;
use mvr_data::{Error, ErrorKind, Result, RuleCode};

use rayon::prelude::*;

use super::checked::{CheckedFiles, slice_of};
use super::fetches::{Fetch, Fetches};
use super::kept::KeptFiles;
use super::parts::fetch_together;
use super::{Cache, Seal, Server};

/// How many files a scan fetches ahead. Payloads are small, so their requests take longer than their bytes.
const SHARDS_AHEAD: usize = 4;
const PAYLOADS_AHEAD: usize = 16;
/// A smaller part is copied. Readers hold many, and each map would keep its file on disk after the cache has dropped it.
const SMALLEST_MAPPED_PART: usize = 256 << 10;
/// A mapped part takes only room on disk, so the larger the cache, the more of them a reader may hold: a sixteenth of
/// the cache's limit, and from 128 MiB to 2 GiB.
const CACHE_BYTES_FOR_ONE_WEIGHT: u64 = 2 << 30;
const LIGHTEST_MAP: u64 = 16;

/// A package on a server. Its `checksums.sha256` serves as the listing of its files.
pub(crate) struct RemoteStorage {
    root: PathBuf,
    pinned_address: String,
    seal: Arc<Seal>,
    files: Arc<CheckedFiles>,
    fetches: PerProcess<Fetches>,
}

fn copied_if_small(part: Buffer) -> Buffer {
    if part.len() < SMALLEST_MAPPED_PART { Buffer::from_slice_ref(part.as_slice()) } else { part }
}

impl RemoteStorage {
    pub(crate) fn open(mut server: Server, cache: Cache) -> Result<Self> {
        let root = server.address.to_string().into();
        let seal = Seal::fetch(&mut server, &cache)?;
        Ok(Self::of(root, seal.into(), CheckedFiles::new(server.into(), cache.into(), true, None)))
    }

    fn of(root: PathBuf, seal: Arc<Seal>, files: CheckedFiles) -> Self {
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

    /// A part, if it or its whole file is at hand.
    fn part_at_hand(&self, Part { path, range, digest }: &Part<'_>) -> Option<Buffer> {
        let slice = self.files.slice_at_hand(self.seal.list.digest_of(path)?, range, digest);
        slice.or_else(|| self.files.at_hand(digest)).map(copied_if_small)
    }

    fn fetch_part(&self, Part { path, range, digest }: &Part<'_>) -> Result<Buffer> {
        self.digest_of(path)?;
        if !self.files.server.ignores_ranges() {
            return self.files.get(path, Some(range), digest);
        }
        slice_of(&self.whole_file(path)?, range).filter(|slice| sha256(slice) == *digest).ok_or_else(|| {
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
        self.fetches().forget_failure_of(digest);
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
        let files = CheckedFiles::new(server.into(), self.files.cache.clone(), false, self.files.kept.clone());
        Ok(Some(Arc::new(Self::of(self.root.clone(), seal.into(), files))))
    }

    fn keeping_files(&self, folder: &Path) -> Option<Arc<dyn Storage>> {
        let CheckedFiles { server, cache, trusts_cache, .. } = &*self.files;
        let kept = KeptFiles::new(folder.into(), cache);
        let files = CheckedFiles::new(server.clone(), cache.clone(), *trusts_cache, Some(kept.into()));
        Some(Arc::new(Self::of(self.root.clone(), self.seal.clone(), files)))
    }

    fn read_part(&self, path: &str, range: Range<u64>, digest: &Digest) -> Result<Buffer> {
        let part = Part { path, range, digest: *digest };
        self.part_at_hand(&part).map_or_else(|| self.fetch_part(&part).map(copied_if_small), Ok)
    }

    fn read_parts(&self, parts: &[Part<'_>]) -> Result<Vec<Buffer>> {
        parts.iter().try_for_each(|part| self.digest_of(part.path).map(drop))?;
        let at_hand: Vec<_> = parts.par_iter().map(|part| self.part_at_hand(part)).collect();
        let missing = parts.iter().zip(&at_hand).filter(|(_, bytes)| bytes.is_none()).map(|(part, _)| part);
        let fetched = fetch_together(&self.files, missing.collect(), |part| self.fetch_part(part))?;
        let bytes_of = |(part, bytes): (&Part<'_>, Option<_>)| {
            bytes.unwrap_or_else(|| copied_if_small(fetched[&part.digest].clone()))
        };
        Ok(parts.iter().zip(at_hand).map(bytes_of).collect())
    }

    fn weight_of_part(&self, length: u64) -> u64 {
        if length < SMALLEST_MAPPED_PART as u64 {
            return length;
        }
        length / (self.files.cache.limit / CACHE_BYTES_FOR_ONE_WEIGHT).clamp(1, LIGHTEST_MAP)
    }

    fn has_part(&self, path: &str, digest: &Digest) -> bool {
        self.files.has(digest) || self.digest_of(path).is_ok_and(|whole_file| self.files.has(whole_file))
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
