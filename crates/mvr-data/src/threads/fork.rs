//! State that a forked child must not use.
//!
//! A child gets a copy of its parent's memory and one thread. A mutex that another thread held stays locked for good,
//! and a destructor would flush the parent's buffers a second time.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use once_cell::race::OnceBox;

/// How many forks lie between the first process and this one.
static FORKS: AtomicU64 = AtomicU64::new(0);

/// Tells a process from its forked children. Unlike a process ID, it takes no system call and is never reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Process(u64);

impl Process {
    /// The calling process.
    pub fn current() -> Self {
        count_forks();
        Self(FORKS.load(Relaxed))
    }

    /// False in a child that was forked after this value was made.
    pub fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }
}

/// Registers the handler without a lock. If two threads race, each fork counts twice, which does no harm.
#[allow(unsafe_code)]
fn count_forks() {
    static IS_COUNTING: AtomicBool = AtomicBool::new(false);
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
    }
    if !IS_COUNTING.load(Acquire) {
        // SAFETY: the handler only changes an atomic, which is allowed right after a fork.
        let status = unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        IS_COUNTING.store(status == 0, Release);
    }
}

/// A value that only the process that made it can reach. A forked child does not even drop it.
#[derive(Debug)]
pub struct ProcessBound<T> {
    process: Process,
    /// Emptied only by `drop`.
    value: Option<T>,
}

impl<T> ProcessBound<T> {
    /// Binds `value` to the calling process.
    pub fn new(value: T) -> Self {
        Self { process: Process::current(), value: Some(value) }
    }

    /// The value, or `None` in a forked child.
    pub fn get(&self) -> Option<&T> {
        self.value.as_ref().filter(|_| self.process.is_current())
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if !self.process.is_current() {
            std::mem::forget(self.value.take());
        }
    }
}

/// A value that each process makes for itself on first use, such as a cache behind a mutex.
#[derive(Debug)]
pub struct PerProcess<T>(OnceBox<Generation<T>>);

#[derive(Debug)]
struct Generation<T> {
    value: ProcessBound<T>,
    for_children: PerProcess<T>,
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> PerProcess<T> {
    /// A cell in which no process has made its value yet.
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// This process's value, which `make` creates on first use.
    pub fn get_or_init(&self, make: impl Fn() -> T) -> &T {
        let first = || Box::new(Generation { value: ProcessBound::new(make()), for_children: Self::default() });
        let generation = self.0.get_or_init(first);
        match generation.value.get() {
            Some(value) => value,
            None => generation.for_children.get_or_init(make),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    /// `value` as a child would find it.
    fn inherited<T>(value: T) -> ProcessBound<T> {
        ProcessBound { process: Process(u64::MAX), value: Some(value) }
    }

    #[test]
    fn an_inherited_value_is_neither_reached_nor_dropped() {
        let shared = Arc::new(());
        assert!(ProcessBound::new(shared.clone()).get().is_some());
        assert_eq!(Arc::strong_count(&shared), 1);
        assert!(inherited(shared.clone()).get().is_none());
        assert_eq!(Arc::strong_count(&shared), 2);
    }

    #[test]
    fn a_child_makes_its_own_value_once() {
        let parents = Generation { value: inherited("parent"), for_children: PerProcess::default() };
        let value = PerProcess(OnceBox::with_value(Box::new(parents)));
        assert_eq!(*value.get_or_init(|| "child"), "child");
        assert_eq!(*value.get_or_init(|| "again"), "child");
    }
}
