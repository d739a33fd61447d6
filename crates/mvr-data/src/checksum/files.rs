//! Hashes files, on all cores or on one thread.

use std::io::Read;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::hash::Hasher;
use super::kernels::lanes_for;
use super::lanes::{Messages, hash_in_lanes};
use crate::error::{InFile, Result};
use crate::format::names::{Digest, LOOSE};
use crate::progress;
use crate::storage::{FileStream, PackageFiles, StreamOpener};
use crate::threads::{locked, on_all_cores};

/// The files that all threads' lanes may have open together. It is well under the usual limit of 1,024.
const MOST_OPEN_FILES: usize = 192;
/// The size of one read. It stays in the L2 cache until it is hashed.
const READ_BYTES: usize = 256 << 10;

/// The files to hash. Each thread takes the next one when it has room.
struct Queue<'a> {
    files: &'a PackageFiles,
    paths: &'a [Box<str>],
    /// The positions in `paths` of the files whose digests are not known.
    wanted: Vec<usize>,
    taken: AtomicUsize,
    digests: Mutex<Vec<Digest>>,
    /// Whether progress counts files and not bytes.
    counts_files: bool,
}

/// One thread's share of a queue.
struct ThreadHasher<'a> {
    queue: &'a Queue<'a>,
    open: StreamOpener<'a>,
    buffer: Vec<u8>,
}

impl<'a> Queue<'a> {
    fn new(files: &'a PackageFiles, paths: &'a [Box<str>], known: impl Fn(&str) -> Option<Digest>) -> Self {
        let mut digests = vec![Digest::default(); paths.len()];
        let mut wanted = Vec::new();
        for (number, path) in paths.iter().enumerate() {
            match known(path) {
                Some(digest) => digests[number] = digest,
                None => wanted.push(number),
            }
        }
        // Bytes make a smoother progress bar, but asking a small payload for its size costs as much as hashing it.
        let counts_files = files.reads_are_costly() || wanted.iter().any(|&number| paths[number].starts_with(LOOSE));
        Self { files, paths, wanted, taken: AtomicUsize::new(0), digests: Mutex::new(digests), counts_files }
    }

    fn take(&self) -> Option<usize> {
        let upcoming = self.wanted.get(self.taken.fetch_add(1, Relaxed)..)?;
        self.files.read_ahead(&mut upcoming.iter().map(|&number| &*self.paths[number]));
        upcoming.first().copied()
    }

    /// Starts the progress bar, and returns the number of files that are worth a lane.
    fn begin(&self) -> usize {
        if self.counts_files {
            progress::begin("hashing", "files", Some(self.wanted.len() as u64));
            return self.wanted.len();
        }
        let size_of = |&number: &usize| self.files.length_hint(&self.paths[number]).unwrap_or(0);
        let sizes: Vec<_> = self.wanted.iter().map(size_of).collect();
        let total = sizes.iter().sum::<u64>();
        progress::begin("hashing", "bytes", Some(total));
        // A manifest or another file far below the mean would leave its lane idle.
        sizes.iter().filter(|&&size| size >= total / sizes.len() as u64 / 16).count()
    }

    /// Hashes files on this thread, up to `lanes` at a time, until none is left.
    fn work(&self, lanes: usize) -> Result<()> {
        let mut hasher = ThreadHasher { queue: self, open: self.files.stream_opener(), buffer: vec![0; READ_BYTES] };
        let result = match lanes_for(lanes) {
            Some((choices, width)) => hash_in_lanes(choices, width, &mut hasher),
            None => std::iter::from_fn(|| self.take()).try_for_each(|number| hasher.finish(number, None)),
        };
        if result.is_err() {
            // Empties the queue, so that the other threads stop too.
            self.taken.store(self.wanted.len(), Relaxed);
        }
        result
    }

    fn into_digests(self) -> Vec<Digest> {
        std::mem::take(&mut locked(&self.digests))
    }
}

impl ThreadHasher<'_> {
    fn hash_alone(&mut self, number: usize) -> Result<Digest> {
        let mut file = (self.open)(&self.queue.paths[number])?;
        let mut hasher = Hasher::default();
        for start in (0..file.length).step_by(READ_BYTES) {
            let size = (file.length - start).min(READ_BYTES as u64) as usize;
            let read = file.read_exact(&mut self.buffer[..size]);
            self.on_read(number, read.and(Ok(size as u64)))?;
            hasher.update(&self.buffer[..size]);
        }
        Ok(hasher.finish())
    }
}

impl Messages for ThreadHasher<'_> {
    type Reader = FileStream;

    fn open_next(&mut self) -> Result<Option<(usize, FileStream, u64)>> {
        let Some(number) = self.queue.take() else { return Ok(None) };
        let file = (self.open)(&self.queue.paths[number])?;
        let length = file.length;
        Ok(Some((number, file, length)))
    }

    fn on_read(&mut self, number: usize, bytes: std::io::Result<u64>) -> Result<()> {
        match bytes {
            Ok(bytes) => progress::advance(if self.queue.counts_files { 0 } else { bytes }),
            Err(error) => Err(error).in_file(self.queue.files.full_name(&self.queue.paths[number])),
        }
    }

    fn finish(&mut self, number: usize, digest: Option<Digest>) -> Result<()> {
        let digest = match digest {
            Some(digest) => digest,
            None => self.hash_alone(number)?,
        };
        locked(&self.queue.digests)[number] = digest;
        progress::advance(u64::from(self.queue.counts_files))
    }
}

/// Hashes each file once, on all cores, except those whose digest is `known`.
pub fn hash_files(
    files: &PackageFiles,
    paths: &[Box<str>],
    known: impl Fn(&str) -> Option<Digest>,
) -> Result<Vec<Digest>> {
    let queue = Queue::new(files, paths, known);
    let worthwhile_lanes = queue.begin();
    // Lanes would hold many fetched files at once, past the bound of their cache.
    let all_lanes = worthwhile_lanes.min(if files.reads_are_costly() { 1 } else { MOST_OPEN_FILES });
    let work = |thread: rayon::BroadcastContext<'_>| queue.work(all_lanes.div_ceil(thread.num_threads()));
    on_all_cores(|| rayon::broadcast(work).into_iter().collect::<Result<()>>())?;
    Ok(queue.into_digests())
}

/// Hashes a few large files on this thread, beside other work.
pub(crate) fn hash_on_this_thread(files: &PackageFiles, paths: &[Box<str>]) -> Result<Vec<Digest>> {
    let queue = Queue::new(files, paths, |_| None);
    queue.work(paths.len())?;
    Ok(queue.into_digests())
}

/// How many files to collect for one thread to hash. In lanes, they take about as long together as one alone.
pub(crate) fn files_at_once() -> usize {
    // More would leave too much for the end.
    const MOST: usize = 8;
    lanes_for(MOST).map_or(1, |(_, width)| width)
}
