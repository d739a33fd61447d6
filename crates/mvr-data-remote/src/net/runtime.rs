//! Runs the network libraries' futures from blocking code.

use std::pin::pin;
use std::time::Duration;

use mvr_data::threads::PerProcess;
use mvr_data::{Error, ErrorKind, progress};
use tokio::runtime::{Builder, Runtime};

use super::Failure;

/// How often a wait checks whether the work was cancelled.
const TICK: Duration = Duration::from_millis(50);

/// One runtime for each process. A forked child has none of its parent's threads, and would wait on them forever.
static RUNTIME: PerProcess<std::io::Result<Runtime>> = PerProcess::new();

/// Waits for `future`, unless the work is cancelled first.
///
/// The future runs on this thread, and the runtime's threads only serve its sockets and timers. Unlike
/// `Runtime::block_on`, that also works for a caller who is inside a runtime of their own.
pub(crate) fn block_on<T>(future: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = RUNTIME.get_or_init(|| Builder::new_multi_thread().worker_threads(2).enable_all().build());
    let runtime = runtime.as_ref().map_err(|cause| Error::new(ErrorKind::Io, cause))?;
    let _entered = runtime.enter();
    futures::executor::block_on(tokio::task::unconstrained(async {
        let mut future = pin!(future);
        loop {
            progress::check_cancelled()?;
            if let Ok(result) = tokio::time::timeout(TICK, &mut future).await {
                return result;
            }
        }
    }))
}

#[cfg(test)]
mod tests {
    use mvr_data::Progress;

    use super::*;

    #[test]
    fn a_wait_ends_when_the_work_is_cancelled() {
        let progress = Progress::new();
        let cancel_and_hang = async {
            progress.cancel();
            std::future::pending::<Result<(), Failure>>().await
        };
        let failure = progress.watch(|| block_on(cancel_and_hang)).unwrap_err();
        assert_eq!(failure.explain("file", "").kind(), ErrorKind::Cancelled);
    }

    #[test]
    fn it_can_be_called_inside_another_runtime() {
        let nap = || async {
            tokio::time::sleep(Duration::from_millis(1)).await;
            Ok(7)
        };
        let callers = Builder::new_current_thread().build().unwrap();
        assert_eq!(callers.block_on(async { block_on(nap()) }).unwrap(), 7);
    }
}
