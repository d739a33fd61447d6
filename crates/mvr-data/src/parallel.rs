//! Threads.

use rayon::ThreadPoolBuilder;

use crate::error::{Error, ErrorKind, Result};
use crate::progress;

/// Runs `work`, and the parallel iterators in it, on all cores under the caller's progress handle.
///
/// Each call has its own pool, because a global one would hang in a forked child.
pub fn on_all_cores<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let progress = progress::current();
    ThreadPoolBuilder::new()
        .build_scoped(|thread| progress.watch(|| thread.run()), |pool| pool.install(work))
        .map_err(|error| Error::new(ErrorKind::Io, error))?
}
