//! Work that is given up if it would keep a page waiting.

use std::time::{Duration, Instant};

use mvr_data::{ErrorKind, Progress, Result};

/// The result of `work`, or `None` if it is not done in time.
pub(crate) fn within<T>(limit: Duration, work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    match Progress::until(Instant::now() + limit).watch(work) {
        Err(error) if error.kind() == ErrorKind::Cancelled => Ok(None),
        result => result.map(Some),
    }
}
