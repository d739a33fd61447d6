//! Hashes a package's files on all cores.

use std::fs::File;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::hash::{hash_file, read_buffer};
use super::lanes::{FEWEST, Messages, best_arch, hash_in_lanes};
use crate::error::{InFile, Result};
use crate::files::Opener;
use crate::format::names::{Digest, LOOSE};
use crate::parallel::{locked, on_all_cores};
use crate::progress;

/// For all threads' lanes together, well under the usual limit of 1,024.
const MOST_OPEN_FILES: usize = 192;

struct Queue<'a> {
    root: &'a Path,
    paths: &'a [Box<str>],
    /// The numbers of the paths to hash.
    wanted: Vec<usize>,
    taken: AtomicUsize,
    digests: Mutex<Vec<Digest>>,
    /// Whether progress counts files and not bytes.
    by_count: bool,
}

struct Worker<'a> {
    queue: &'a Queue<'a>,
    opener: Opener<'a>,
    buffer: Vec<u8>,
}

impl Queue<'_> {
    fn take(&self) -> Option<usize> {
        self.wanted.get(self.taken.fetch_add(1, Relaxed)).copied()
    }

    fn path(&self, number: usize) -> std::path::PathBuf {
        self.root.join(&*self.paths[number])
    }

    fn count_bytes(&self, bytes: u64) -> Result<()> {
        progress::advance(if self.by_count { 0 } else { bytes })
    }

    fn work(&self, width: usize) -> Result<()> {
        let mut worker = Worker { queue: self, opener: Opener::new(self.root), buffer: read_buffer() };
        let result = match best_arch().filter(|_| width >= FEWEST) {
            Some(arch) => hash_in_lanes(arch, width, &mut worker),
            None => std::iter::from_fn(|| self.take()).try_for_each(|number| worker.finish(number, None)),
        };
        result.inspect_err(|_| self.taken.store(self.wanted.len(), Relaxed))
    }
}

impl Messages for Worker<'_> {
    type Reader = File;

    fn open_next(&mut self) -> Result<Option<(usize, File, u64)>> {
        let Some(number) = self.queue.take() else { return Ok(None) };
        self.opener.open(&self.queue.paths[number]).map(|(file, length)| Some((number, file, length)))
    }

    fn on_read(&mut self, number: usize, bytes: std::io::Result<u64>) -> Result<()> {
        bytes.map_or_else(|error| Err(error).in_file(self.queue.path(number)), |bytes| self.queue.count_bytes(bytes))
    }

    fn finish(&mut self, number: usize, digest: Option<Digest>) -> Result<()> {
        let Self { queue, opener, buffer } = self;
        let hash = || hash_file(opener.open(&queue.paths[number])?, buffer, |bytes| queue.count_bytes(bytes));
        let digest = digest.map_or_else(hash, Ok).map_err(|error| error.in_file(queue.path(number)))?;
        locked(&queue.digests)[number] = digest;
        progress::advance(u64::from(queue.by_count))
    }
}

/// Hashes each file once, except those whose digest is `known`.
pub(crate) fn hash_files(
    root: &Path,
    paths: &[Box<str>],
    known: impl Fn(&str) -> Option<Digest>,
) -> Result<Vec<Digest>> {
    let (mut digests, mut wanted) = (Vec::with_capacity(paths.len()), Vec::new());
    for (number, digest) in paths.iter().map(|path| known(path)).enumerate() {
        wanted.extend(digest.is_none().then_some(number));
        digests.push(digest.unwrap_or_default());
    }
    // Sizes make the better bar, but asking each of many small payloads for its own costs as much as hashing it.
    let by_count = wanted.iter().any(|&number| paths[number].starts_with(LOOSE));
    let queue = Queue { root, paths, wanted, taken: AtomicUsize::new(0), digests: Mutex::new(digests), by_count };
    let lanes = if by_count {
        progress::begin("hashing", "files", Some(queue.wanted.len() as u64));
        queue.wanted.len()
    } else {
        let sizes = queue.wanted.iter().filter_map(|&number| queue.path(number).symlink_metadata().ok());
        let sizes: Vec<_> = sizes.map(|metadata| metadata.len()).collect();
        let total = sizes.iter().sum::<u64>();
        progress::begin("hashing", "bytes", Some(total));
        // A manifest or another file far below the mean would leave its lane idle.
        sizes.iter().filter(|&&size| size >= total / sizes.len() as u64 / 16).count()
    };
    let work =
        |thread: rayon::BroadcastContext<'_>| queue.work(lanes.min(MOST_OPEN_FILES).div_ceil(thread.num_threads()));
    on_all_cores(|| rayon::broadcast(work).into_iter().collect::<Result<()>>())?;
    Ok(std::mem::take(&mut locked(&queue.digests)))
}
