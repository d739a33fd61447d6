//! Two stages of a job, each on a thread of its own.

use std::sync::mpsc::sync_channel;

use mvr_data::{Error, ErrorKind, Result, progress};

/// How many items the first stage may run ahead.
const WAITING_ITEMS: usize = 8;

/// Hands an item to the second stage. It fails once that has stopped.
pub(crate) type SendItem<'a, T> = &'a dyn Fn(T) -> Result<()>;

/// Runs `produce` on this thread, and `consume` with each of its items, in order, on another.
pub(crate) fn pipeline<T: Send>(
    produce: impl FnOnce(SendItem<'_, T>) -> Result<()>,
    consume: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let (sender, items) = sync_channel(WAITING_ITEMS);
    let progress = progress::current();
    std::thread::scope(|scope| {
        let consume = || progress.watch(|| items.into_iter().try_for_each(consume));
        let consumer = std::thread::Builder::new().spawn_scoped(scope, consume)?;
        let produced =
            produce(&|item| sender.send(item).map_err(|_| Error::new(ErrorKind::Io, "the writer has stopped")));
        drop(sender);
        // The consumer's error is about an earlier item, and is why the producer stopped.
        consumer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        produced
    })
}
