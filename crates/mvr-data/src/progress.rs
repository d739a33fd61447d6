//! The handle that long work reports to and is cancelled through.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::error::{Error, ErrorKind, Result};

thread_local! {
    static CURRENT: RefCell<Option<Progress>> = const { RefCell::new(None) };
}

/// Watches and cancels any call of this library. Clones share their state, so another thread can draw a bar.
///
/// ```
/// use mvr_data::{DatasetPackage, ErrorKind, Manifest, Progress};
///
/// let folder = tempfile::tempdir()?;
/// let package = DatasetPackage::create(folder.path().join("new"), Manifest::raw("notes")?, Default::default())?;
/// let progress = Progress::new();
/// progress.cancel();
/// assert_eq!(progress.watch(|| package.finish()).unwrap_err().kind(), ErrorKind::Cancelled);
/// assert!(!folder.path().join("new").exists());
/// # Ok::<(), mvr_data::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    deadline: Option<Instant>,
    done: AtomicU64,
    stage: Mutex<Option<Stage>>,
}

impl State {
    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed) || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn stage(&self) -> MutexGuard<'_, Option<Stage>> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How far the current step of the work has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stage {
    /// What is being done, such as `hashing`.
    pub name: &'static str,
    /// What `done` and `total` count, such as `bytes` or `objects`.
    pub unit: &'static str,
    /// The units finished.
    pub done: u64,
    /// The total number of units, if it is known.
    pub total: Option<u64>,
}

impl Progress {
    /// A handle that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// A handle that counts as cancelled from `deadline` on.
    pub fn until(deadline: Instant) -> Self {
        Self(Arc::new(State { deadline: Some(deadline), ..State::default() }))
    }

    /// Runs `work`. The library calls that it makes on this thread report to this handle and obey [`Self::cancel`].
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Progress>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _restore = Restore(CURRENT.replace(Some(self.clone())));
        work()
    }

    /// Makes the watched work fail with [`ErrorKind::Cancelled`]. Work that has already published succeeds.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// The current step, if the work is in one.
    pub fn stage(&self) -> Option<Stage> {
        self.0.stage().map(|stage| Stage { done: self.0.done.load(Relaxed), ..stage })
    }
}

/// The handle that watches this thread, for passing on to another.
pub fn current() -> Progress {
    CURRENT.with_borrow(Clone::clone).unwrap_or_default()
}

/// Starts a step of the watched work.
pub fn begin(name: &'static str, unit: &'static str, total: Option<u64>) {
    let Progress(state) = current();
    let mut stage = state.stage();
    state.done.store(0, Relaxed);
    *stage = Some(Stage { name, unit, done: 0, total });
}

/// Ends the current step, for work that goes on with nothing to count.
pub fn end() {
    *current().0.stage() = None;
}

/// Counts finished units, and fails if the work was cancelled.
pub fn advance(units: u64) -> Result<()> {
    CURRENT.with_borrow(|progress| match progress {
        Some(Progress(state)) if state.is_cancelled() => Err(Error::new(ErrorKind::Cancelled, "cancelled")),
        Some(Progress(state)) if units > 0 => {
            state.done.fetch_add(units, Relaxed);
            Ok(())
        }
        _ => Ok(()),
    })
}

/// Fails if the work was cancelled.
pub fn check_cancelled() -> Result<()> {
    advance(0)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn work_is_cancelled_once_its_deadline_has_passed() {
        assert!(Progress::until(Instant::now() + Duration::from_secs(3600)).watch(check_cancelled).is_ok());
        assert_eq!(Progress::until(Instant::now()).watch(check_cancelled).unwrap_err().kind(), ErrorKind::Cancelled);
    }
}
