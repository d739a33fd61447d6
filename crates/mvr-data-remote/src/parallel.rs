//! Several transfers at once.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use mvr_data::threads::locked;
use mvr_data::{Result, progress};

/// Transfers wait for the network, so there are more of them than cores.
const TRANSFERS: usize = 8;

/// The result of `transfer` for each item, in order. After a failure, running transfers finish and no more start.
pub(crate) fn transfer_each<T: Sync, R: Send>(
    items: &[T],
    transfer: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    in_parallel(TRANSFERS, items, transfer)
}

/// Does what [`transfer_each`] does, with at most `width` transfers at once.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    width: usize,
    items: &[T],
    transfer: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let results = Mutex::new(BTreeMap::new());
    let work = || loop {
        let position = next.fetch_add(1, Relaxed);
        let Some(item) = items.get(position) else { return };
        let result = progress::check_cancelled().and_then(|()| transfer(item));
        if result.is_err() {
            next.store(items.len(), Relaxed);
        }
        locked(&results).insert(position, result);
    };
    let watcher = progress::current();
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..width.min(items.len())).map(|_| scope.spawn(|| watcher.watch(work))).collect();
        work();
        for thread in others {
            thread.join().unwrap_or_else(|panic| resume_unwind(panic));
        }
    });
    std::mem::take(&mut *locked(&results)).into_values().collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use mvr_data::Error;

    use super::*;

    #[test]
    fn transfers_run_together_and_keep_their_order() {
        let all_started = Barrier::new(TRANSFERS);
        let items: Vec<_> = (0..TRANSFERS * 2).collect();
        let results = transfer_each(&items, |&item| {
            all_started.wait();
            Ok(item)
        });
        assert_eq!(results.unwrap(), items);
    }

    #[test]
    fn no_transfer_starts_after_a_failure() {
        let started = AtomicUsize::new(0);
        let result = transfer_each(&[(); 1000], |()| -> Result<()> {
            started.fetch_add(1, Relaxed);
            Err(Error::invalid("failed"))
        });
        assert_eq!(result.unwrap_err().message(), "failed");
        assert!(started.into_inner() <= TRANSFERS);
    }
}
