//! Thread pools that report to the caller's progress handle, and locks.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::ThreadPoolBuilder;

use crate::error::{Error, ErrorKind, Result};
use crate::progress;

/// Runs `work`, and the parallel iterators in it, on all cores under the caller's progress handle.
///
/// Each call has its own pool, because a global one would hang in a forked child.
pub fn on_all_cores<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    on_threads(None, work)
}

/// Runs `work` on the pool that this thread belongs to, or else on one of `threads` threads, at most one for each core.
pub(crate) fn on_some_pool<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if rayon::current_thread_index().is_some() { work() } else { on_threads(Some(threads.min(core_count())), work) }
}

/// The cores that this process may use.
pub fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `work` on a pool of `threads` threads, or on all cores, under the caller's progress handle.
pub fn on_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let progress = progress::current();
    ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .build_scoped(|thread| progress.watch(|| thread.run()), |pool| pool.install(work))
        .map_err(|error| Error::new(ErrorKind::Io, error))?
}

/// Locks a mutex, and ignores poisoning. It is for state that stays usable after a panic elsewhere.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
