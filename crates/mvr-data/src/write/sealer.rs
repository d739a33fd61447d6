//! Hashes and syncs finished shards while later ones are written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use crate::checksum::{files_at_once, hash_on_this_thread};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::names::Digest;
use crate::progress::{self, Progress};
use crate::storage::{PackageFiles, writes};

/// Smaller files are not worth a thread's attention, and are synced together at the end.
const SMALLEST_BYTES: u64 = 1 << 20;

/// Hashes and syncs closed files in the background. What is left when it stops goes to `finish`, on every core.
#[derive(Debug)]
pub(super) struct Sealer {
    /// The staged package.
    pub(super) files: PackageFiles,
    /// Started for the first large file.
    threads: Option<Threads>,
    pub(super) digests: HashMap<PathBuf, Digest>,
    /// Each finished shard's length when it was closed.
    lengths: Vec<(PathBuf, u64)>,
}

type FileDigests = Vec<(PathBuf, Digest)>;

#[derive(Debug)]
struct Threads {
    hasher: BackgroundThread<FileDigests>,
    syncer: BackgroundThread<Result<()>>,
}

/// A thread that works through a queue of paths.
#[derive(Debug)]
struct BackgroundThread<T> {
    paths: Sender<PathBuf>,
    stop: Progress,
    thread: JoinHandle<T>,
}

impl<T: Send + 'static> BackgroundThread<T> {
    fn start(work: impl FnOnce(Receiver<PathBuf>) -> T + Send + 'static) -> Result<Self> {
        let (paths, queue) = channel();
        let stop = Progress::new();
        let watcher = stop.clone();
        let thread = std::thread::Builder::new().spawn(move || watcher.watch(|| work(queue)))?;
        Ok(Self { paths, stop, thread })
    }

    fn stop(self) -> Result<T> {
        self.stop.cancel();
        drop(self.paths);
        self.thread.join().map_err(|_| Error::new(ErrorKind::Io, "one of the writer's threads has failed"))
    }
}

fn until_stopped(queue: Receiver<PathBuf>) -> impl Iterator<Item = PathBuf> {
    queue.into_iter().take_while(|_| progress::check_cancelled().is_ok())
}

fn hash_each(files: &PackageFiles, queue: Receiver<PathBuf>) -> FileDigests {
    let mut hashed = Vec::new();
    let mut waiting: Vec<Box<str>> = Vec::new();
    for path in until_stopped(queue) {
        waiting.push(path.strip_prefix(files.root()).unwrap_or(&path).to_string_lossy().into());
        if waiting.len() == files_at_once() {
            // A file that cannot be read now is tried again at the end, which reports the fault.
            let digests = hash_on_this_thread(files, &waiting).unwrap_or_default();
            hashed.extend(waiting.drain(..).map(|name| files.root().join(&*name)).zip(digests));
        }
    }
    hashed
}

impl Sealer {
    pub(super) fn new(files: PackageFiles) -> Self {
        Self { files, threads: None, digests: HashMap::new(), lengths: Vec::new() }
    }

    /// False if a finished shard has been removed, cut short or extended since it was closed.
    pub(super) fn has_same_lengths(&self) -> bool {
        self.lengths.iter().all(|(path, length)| path.metadata().is_ok_and(|found| found.len() == *length))
    }

    /// Queues a closed file to be hashed and synced.
    pub(super) fn add(&mut self, path: &Path, bytes: u64) -> Result<()> {
        self.lengths.push((path.into(), path.metadata().in_file(path)?.len()));
        if bytes < SMALLEST_BYTES {
            return Ok(());
        }
        let Threads { hasher, syncer } = match &self.threads {
            Some(threads) => threads,
            None => {
                let files = self.files.clone();
                let hasher = BackgroundThread::start(move |queue| hash_each(&files, queue))?;
                let syncer =
                    BackgroundThread::start(|queue| until_stopped(queue).try_for_each(|path| writes::sync(&path)))?;
                self.threads.insert(Threads { hasher, syncer })
            }
        };
        let sent_to_hasher = hasher.paths.send(path.into());
        let sent_to_syncer = syncer.paths.send(path.into());
        if sent_to_hasher.is_err() || sent_to_syncer.is_err() {
            // A thread has ended early, and joining it reports why.
            return self.stop();
        }
        Ok(())
    }

    /// Joins the threads and keeps their digests. The kernel reports a failed sync only once, so it is returned here.
    pub(super) fn stop(&mut self) -> Result<()> {
        let Some(Threads { hasher, syncer }) = self.threads.take() else { return Ok(()) };
        let synced = syncer.stop();
        let hashed = hasher.stop();
        self.digests.extend(hashed?);
        synced?
    }
}

impl Drop for Sealer {
    fn drop(&mut self) {
        // Nothing is published, so a failed sync does not matter.
        let _ = self.stop();
    }
}
