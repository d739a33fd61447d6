//! Runs a long call on another thread. The calling thread takes signals, shows progress and runs the user's code.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::Builder;
use std::time::{Duration, Instant};

use mvr_data::error::catch_bugs;
use mvr_data::threads::Process;
use mvr_data::{Error, ErrorKind, Progress, Result, progress};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::call::{call, call_python};
use crate::errors::OrRaise;

const TICK: Duration = Duration::from_millis(100);
/// How long work runs before progress is shown.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// Python code for the calling thread. It fails only in a child that this code has forked.
type Request = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

/// Runs Python code on the thread that made the call, where thread-local state such as `torch.no_grad` applies and
/// Ctrl-C arrives.
#[derive(Clone)]
pub(crate) struct Caller(Sender<Request>);

impl Caller {
    pub(crate) fn run<T: Send + 'static>(
        &self,
        code: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Result<T> {
        progress::check_cancelled()?;
        let (reply, answer) = channel();
        let process = Process::current();
        let request = move |py: Python<'_>| {
            let result = code(py);
            if !process.is_current() {
                std::mem::forget(reply);
                return result.map(drop);
            }
            // This cannot fail: the worker is waiting for it.
            let _ = reply.send(result.map_err(|exception| carried(py, exception)));
            Ok(())
        };
        // If the request is dropped instead of run, so is `reply`, and `recv` fails below.
        let _ = self.0.send(Box::new(request));
        answer.recv().map_err(|_| Error::new(ErrorKind::Cancelled, "cancelled"))?
    }
}

/// An exception as an error, from which it is raised again unchanged.
fn carried(py: Python<'_>, exception: PyErr) -> Error {
    let is_interruption = exception.is_instance_of::<PyKeyboardInterrupt>(py);
    let error = Error::external(exception);
    if is_interruption { error.with_kind(ErrorKind::Cancelled) } else { error }
}

/// Runs `work` on another thread without the GIL, with progress and Ctrl-C.
pub(crate) fn supervised<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    supervised_with_caller(py, |_| work())
}

/// As [`supervised`], but work that `is_quick` runs on this thread, since another would take longer to start.
pub(crate) fn supervised_unless<T: Send>(
    is_quick: bool,
    py: Python<'_>,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    if is_quick { py.detach(|| catch_bugs(work)).or_raise() } else { supervised(py, work) }
}

/// Tries `work` on this thread, which cannot look for Ctrl-C meanwhile.
///
/// It gives `None` if the work fails, calls back into Python or takes more than a moment. It must then be done again.
pub(crate) fn within_a_moment<T: Send>(py: Python<'_>, work: impl FnOnce(&Caller) -> Result<T> + Send) -> Option<T> {
    let (deadline, nobody) = (Instant::now() + TICK, Caller(channel().0));
    py.detach(|| {
        let result = Progress::until(deadline).watch(|| catch_bugs(|| work(&nobody)));
        result.ok().filter(|_| Instant::now() < deadline)
    })
}

/// As [`supervised`], for work that calls back into Python.
#[allow(unsafe_code)]
pub(crate) fn supervised_with_caller<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Caller) -> Result<T> + Send,
) -> PyResult<T> {
    let mut supervisor =
        Supervisor { progress: Progress::new(), start: Instant::now(), line: None, interruption: None };
    let progress = supervisor.progress.clone();
    let (sender, requests) = channel();
    let work = move || progress.watch(|| catch_bugs(|| work(&Caller(sender))));
    let process = Process::current();
    let result = py.detach(|| {
        // A scoped thread will not do: in a child that the user's code has forked, the scope would wait for good.
        // SAFETY: the thread is joined below, before anything that it borrows is gone, since `serve` does not unwind.
        // A forked child skips that, but has no such thread.
        let worker = unsafe { Builder::new().spawn_unchecked(work) }?;
        let served = catch_bugs(|| supervisor.serve(requests, process));
        if !process.is_current() {
            std::mem::forget(worker);
            let advice = "a child that is forked during this call must exit, and cannot go on with it";
            return Err(served.err().unwrap_or_else(|| Error::invalid(advice)));
        }
        let result = worker.join().map_err(|_| Error::new(ErrorKind::Internal, "the work ended without a result"));
        served.and(result)?
    });
    supervisor.clear(py)?;
    match supervisor.interruption {
        Some(interruption) => Err(interruption),
        None => result.or_raise(),
    }
}

/// The calling thread's state while the work runs.
struct Supervisor {
    progress: Progress,
    start: Instant,
    line: Option<Py<PyAny>>,
    interruption: Option<PyErr>,
}

impl Supervisor {
    /// Runs requests and shows progress until the work ends, or this turns out to be a forked child.
    ///
    /// An interpreter that is exiting cannot be attached to. A request is then dropped, which cancels the work.
    fn serve(&mut self, requests: Receiver<Request>, process: Process) -> Result<()> {
        let mut last_tick = Instant::now();
        while process.is_current() {
            match requests.recv_timeout(TICK) {
                Ok(request) => {
                    let served = Python::try_attach(|py| request(py).map_err(Error::external));
                    served.transpose()?;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if last_tick.elapsed() >= TICK {
                Python::try_attach(|py| self.tick(py));
                last_tick = Instant::now();
            }
        }
        Ok(())
    }

    fn tick(&mut self, py: Python<'_>) {
        if let Err(interruption) = py.check_signals().and_then(|()| self.show(py)) {
            self.progress.cancel();
            self.interruption.get_or_insert(interruption);
        }
    }

    fn clear(&mut self, py: Python<'_>) -> PyResult<()> {
        let Some(line) = self.line.take() else { return Ok(()) };
        call(&line.bind(py).getattr("clear")?, ()).map(drop)
    }

    fn show(&mut self, py: Python<'_>) -> PyResult<()> {
        if self.start.elapsed() <= PROGRESS_DELAY {
            return Ok(());
        }
        let Some(stage) = self.progress.stage() else { return self.clear(py) };
        let line = match &self.line {
            Some(line) => line,
            None => self.line.insert(call_python(py, "_progress", "ProgressLine", ())?.unbind()),
        };
        call(&line.bind(py).getattr("show")?, (stage.name, stage.unit, stage.done, stage.total)).map(drop)
    }
}
