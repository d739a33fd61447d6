//! Runs a long call on another thread. The calling thread takes signals, shows progress and runs the user's code.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use mvr_data::internal::errors::catch_bugs;
use mvr_data::internal::progress;
use mvr_data::{Error, ErrorKind, Progress, Result};
use pyo3::prelude::*;

use crate::errors::OrRaise;

const TICK: Duration = Duration::from_millis(100);
/// How long work runs before progress is shown.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

type Request = Box<dyn FnOnce(Python<'_>) + Send>;

/// Runs Python code on the thread that made the call, where thread-local state such as `torch.no_grad` applies and
/// Ctrl-C arrives.
pub(crate) struct Caller(Sender<Request>);

impl Caller {
    pub(crate) fn run<T: Send + 'static>(
        &self,
        code: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Result<T> {
        progress::check_cancelled()?;
        let (reply, answer) = channel();
        // If the request cannot be sent, `reply` is dropped and `recv` fails below.
        let _ = self.0.send(Box::new(move |py| drop(reply.send(code(py)))));
        answer.recv().map_err(|_| Error::new(ErrorKind::Cancelled, "cancelled"))?.map_err(Error::external)
    }
}

/// Runs `work` on another thread without the GIL, with progress and Ctrl-C.
pub(crate) fn supervised<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    supervised_with_caller(py, |_| work())
}

/// As [`supervised`], for work that calls back into Python.
pub(crate) fn supervised_with_caller<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Caller) -> Result<T> + Send,
) -> PyResult<T> {
    let mut supervisor =
        Supervisor { progress: Progress::new(), start: Instant::now(), line: None, interruption: None };
    let progress = supervisor.progress.clone();
    let (sender, requests) = channel();
    let ticking = &mut supervisor;
    let result = py.detach(move || {
        std::thread::scope(|scope| {
            let work = move || progress.watch(|| catch_bugs(|| work(&Caller(sender))));
            let worker = std::thread::Builder::new().spawn_scoped(scope, work)?;
            let mut last_tick = Instant::now();
            loop {
                match requests.recv_timeout(TICK) {
                    Ok(request) => Python::attach(request),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if last_tick.elapsed() >= TICK {
                    Python::try_attach(|py| ticking.tick(py));
                    last_tick = Instant::now();
                }
            }
            worker.join().unwrap_or_else(|_| Err(Error::new(ErrorKind::Internal, "the work ended without a result")))
        })
    });
    if let Some(line) = supervisor.line {
        line.call_method0(py, "clear")?;
    }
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
    fn tick(&mut self, py: Python<'_>) {
        if let Err(interruption) = py.check_signals().and_then(|()| self.show(py)) {
            self.progress.cancel();
            self.interruption.get_or_insert(interruption);
        }
    }

    fn show(&mut self, py: Python<'_>) -> PyResult<()> {
        if self.start.elapsed() <= PROGRESS_DELAY {
            return Ok(());
        }
        let Some(stage) = self.progress.stage() else { return Ok(()) };
        let line = match &self.line {
            Some(line) => line,
            None => self.line.insert(py.import("mvr_data._progress")?.call_method0("ProgressLine")?.unbind()),
        };
        line.call_method1(py, "show", (stage.name, stage.unit, stage.done, stage.total)).map(drop)
    }
}
