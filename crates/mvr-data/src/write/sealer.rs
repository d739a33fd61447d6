//! Hashes and syncs finished shards while later ones are written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use crate::checksum::{files_at_once, hash_on_this_thread};
use crate::error::{Error, ErrorKind, Result};
use crate::format::names::Digest;
use crate::progress::{self, Progress};
use crate::storage::{PackageFiles, writes};

/// Smaller files are not worth a thread's attention, and are synced together at the end.
const SMALLEST_BYTES: u64 = 1 << 20;

/// Whatever it has not reached when it is stopped is left to `finish`, which uses every core.
#[derive(Debug)]
pub(super) struct Sealer {
    /// The staged package.
    pub(super) files: PackageFiles,
    workers: Option<(Worker<Hashed>, Worker<Result<()>>)>,
    pub(super) digests: HashMap<PathBuf, Digest>,
}

type Hashed = Vec<(PathBuf, Digest)>;

#[derive(Debug)]
struct Worker<T> {
    paths: Sender<PathBuf>,
    stop: Progress,
    thread: JoinHandle<T>,
    owner: u32,
}

impl<T: Send + 'static> Worker<T> {
    fn start(work: impl FnOnce(Receiver<PathBuf>) -> T + Send + 'static) -> Result<Self> {
        let ((paths, queue), stop) = (channel(), Progress::new());
        let watcher = stop.clone();
        let thread = std::thread::Builder::new().spawn(move || watcher.watch(|| work(queue)))?;
        Ok(Self { paths, stop, thread, owner: std::process::id() })
    }

    fn stop(self) -> Result<T> {
        let lost =
            || Error::new(ErrorKind::Io, "a writer cannot be used after a fork, or after one of its threads failed");
        if self.owner != std::process::id() {
            std::mem::forget(self);
            return Err(lost());
        }
        self.stop.cancel();
        drop(self.paths);
        self.thread.join().map_err(|_| lost())
    }
}

fn until_stopped(queue: Receiver<PathBuf>) -> impl Iterator<Item = PathBuf> {
    queue.into_iter().take_while(|_| progress::check_cancelled().is_ok())
}

fn hash_each(files: &PackageFiles, queue: Receiver<PathBuf>) -> Hashed {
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

fn sync_each(queue: Receiver<PathBuf>) -> Result<()> {
    until_stopped(queue).try_for_each(|path| writes::sync(&path))
}

impl Sealer {
    pub(super) fn new(files: PackageFiles) -> Self {
        Self { files, workers: None, digests: HashMap::new() }
    }

    pub(super) fn add(&mut self, path: &Path, bytes: u64) -> Result<()> {
        if bytes < SMALLEST_BYTES {
            return Ok(());
        }
        let (hasher, syncer) = match &self.workers {
            Some(workers) => workers,
            None => {
                let files = self.files.clone();
                let hasher = Worker::start(move |queue| hash_each(&files, queue))?;
                self.workers.insert((hasher, Worker::start(sync_each)?))
            }
        };
        if hasher.paths.send(path.into()).and(syncer.paths.send(path.into())).is_err() {
            return self.stop();
        }
        Ok(())
    }

    /// The kernel reports a failed sync once, so it must come out here.
    pub(super) fn stop(&mut self) -> Result<()> {
        let Some((hasher, syncer)) = self.workers.take() else { return Ok(()) };
        let (synced, hashed) = (syncer.stop(), hasher.stop());
        self.digests.extend(hashed?);
        synced?
    }
}

impl Drop for Sealer {
    fn drop(&mut self) {
        let _nothing_is_published = self.stop();
    }
}
