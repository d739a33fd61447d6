//! Fetches that run in the background, so that a scan finds its next files ready.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use arrow_buffer::Buffer;
use mvr_data::error::catch_bugs;
use mvr_data::format::names::Digest;
use mvr_data::threads::locked;
use mvr_data::{Error, Progress, Result};

use crate::net::count_fetched;

/// The most uncollected fetches, past which the oldest is given up. A scan that stopped early never collects its own.
const MOST_FETCHES: usize = 32;
const TICK: Duration = Duration::from_millis(50);

/// The fetches that nobody has collected yet, oldest first. Threads that want the same file share one.
#[derive(Debug, Default)]
pub(super) struct Fetches(Mutex<VecDeque<Arc<Fetch>>>);

/// One background fetch. Dropping it cancels it and waits for it, so that it leaves no partial file in the cache.
#[derive(Debug)]
pub(super) struct Fetch {
    digest: Digest,
    progress: Progress,
    outcome: Arc<Outcome>,
    /// Emptied only by `drop`.
    thread: Option<JoinHandle<()>>,
}

#[derive(Debug, Default)]
struct Outcome {
    result: Mutex<Option<Result<Buffer>>>,
    is_ready: Condvar,
}

impl Drop for Fetch {
    fn drop(&mut self) {
        self.progress.cancel();
        // Nobody wants its outcome.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for Fetches {
    /// All are cancelled before any is waited for.
    fn drop(&mut self) {
        locked(&self.0).iter().for_each(|fetch| fetch.progress.cancel());
    }
}

impl Fetches {
    pub(super) fn has(&self, digest: &Digest) -> bool {
        locked(&self.0).iter().any(|fetch| fetch.digest == *digest)
    }

    /// Forgets the fetches that `is_stale` picks. Each goes on only while some thread waits for it.
    fn forget(&self, is_stale: impl Fn(&Arc<Fetch>) -> bool) {
        let mut fetches = locked(&self.0);
        let (stale, others): (VecDeque<_>, _) = fetches.drain(..).partition(is_stale);
        *fetches = others;
        // Dropping a fetch waits for its thread.
        drop(fetches);
        drop(stale);
    }

    /// Forgets a fetch ahead that has failed, perhaps long ago, so that the file is asked for again.
    pub(super) fn forget_failure_of(&self, digest: &Digest) {
        self.forget(|fetch| fetch.digest == *digest && fetch.has_succeeded() == Some(false));
    }

    /// Runs `work` on a thread of its own, unless the same file is already on its way.
    pub(super) fn start(
        &self,
        digest: Digest,
        work: impl FnOnce() -> Result<Buffer> + Send + 'static,
    ) -> Result<Arc<Fetch>> {
        let mut fetches = locked(&self.0);
        if let Some(fetch) = fetches.iter().find(|fetch| fetch.digest == digest) {
            return Ok(fetch.clone());
        }
        let progress = Progress::new();
        let outcome = Arc::new(Outcome::default());
        let thread = std::thread::Builder::new().spawn({
            let progress = progress.clone();
            let outcome = outcome.clone();
            move || {
                let result = progress.watch(|| catch_bugs(work));
                *locked(&outcome.result) = Some(result);
                outcome.is_ready.notify_all();
            }
        })?;
        let fetch = Arc::new(Fetch { digest, progress, outcome, thread: Some(thread) });
        if fetches.len() == MOST_FETCHES {
            fetches.pop_front();
        }
        fetches.push_back(fetch.clone());
        Ok(fetch)
    }

    /// Waits for a fetch, unless the caller's work is cancelled first.
    pub(super) fn collect(&self, fetch: &Arc<Fetch>) -> Result<Buffer> {
        let result = fetch.wait();
        // The fetches ahead may fail for the same cause, which must not be reported again once it has ended.
        self.forget(|other| Arc::ptr_eq(other, fetch) || (result.is_err() && other.has_succeeded() != Some(true)));
        result
    }
}

impl Fetch {
    /// `None` while it runs.
    fn has_succeeded(&self) -> Option<bool> {
        locked(&self.outcome.result).as_ref().map(Result::is_ok)
    }

    fn wait(&self) -> Result<Buffer> {
        let mut counted_bytes = 0;
        loop {
            let waited =
                self.outcome.is_ready.wait_timeout_while(locked(&self.outcome.result), TICK, |result| result.is_none());
            let (result, _) = waited.unwrap_or_else(std::sync::PoisonError::into_inner);
            if let Some(result) = &*result {
                return result.as_ref().cloned().map_err(Error::duplicate);
            }
            drop(result);
            let fetched_bytes = self.progress.stage().map_or(0, |stage| stage.done);
            count_fetched(fetched_bytes.saturating_sub(counted_bytes))?;
            counted_bytes = fetched_bytes;
        }
    }
}
