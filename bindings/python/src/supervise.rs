//! Runs a long call on another thread. The calling thread takes signals, shows progress and runs the user's code.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use mvr_data::internal::errors::catch_bugs;
use mvr_data::internal::progress;
use mvr_data::{Error, ErrorKind, Progress, Result};
use pyo3::prelude::*;

use crate::errors::OrRaise;

const TICK: Duration = Duration::from_millis(100);
/// Quick work shows no progress.
const QUIET: Duration = Duration::from_millis(500);

type Request = Box<dyn FnOnce(Python<'_>) + Send>;

/// Reaches the thread that made the call, where `torch.no_grad` and the like hold and Ctrl-C arrives.
pub(crate) struct Caller(Sender<Request>);

impl Caller {
    pub(crate) fn run<T: Send + 'static>(
        &self,
        code: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Result<T> {
        progress::check_cancelled()?;
        let (reply, answer) = channel();
        let _seen_as_no_answer = self.0.send(Box::new(move |py| drop(reply.send(code(py)))));
        answer.recv().map_err(|_| Error::new(ErrorKind::Cancelled, "cancelled"))?.map_err(Error::external)
    }
}

/// For work that needs nothing from Python.
pub(crate) fn long<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    with_caller(py, |_| work())
}

pub(crate) fn with_caller<T: Send>(py: Python<'_>, work: impl FnOnce(&Caller) -> Result<T> + Send) -> PyResult<T> {
    let mut watch = Watch { progress: Progress::new(), start: Instant::now(), line: None, interruption: None };
    let (progress, (sender, requests)) = (watch.progress.clone(), channel());
    let serving = &mut watch;
    let result = py.detach(move || {
        std::thread::scope(|scope| {
            let work = move || progress.watch(|| catch_bugs(|| work(&Caller(sender))));
            let (worker, mut last_tick) = (std::thread::Builder::new().spawn_scoped(scope, work)?, Instant::now());
            loop {
                match requests.recv_timeout(TICK) {
                    Ok(request) => Python::attach(request),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if last_tick.elapsed() >= TICK {
                    Python::try_attach(|py| serving.tick(py));
                    last_tick = Instant::now();
                }
            }
            worker.join().unwrap_or_else(|_| Err(Error::new(ErrorKind::Internal, "the work ended without a result")))
        })
    });
    watch.line.map(|line| line.call_method0(py, "clear")).transpose()?;
    watch.interruption.map_or_else(|| result.or_raise(), Err)
}

struct Watch {
    progress: Progress,
    start: Instant,
    line: Option<Py<PyAny>>,
    interruption: Option<PyErr>,
}

impl Watch {
    fn tick(&mut self, py: Python<'_>) {
        if let Err(interruption) = py.check_signals().and_then(|()| self.show(py)) {
            self.progress.cancel();
            self.interruption.get_or_insert(interruption);
        }
    }

    fn show(&mut self, py: Python<'_>) -> PyResult<()> {
        let Some(stage) = self.progress.stage().filter(|_| self.start.elapsed() > QUIET) else { return Ok(()) };
        let line = match &self.line {
            Some(line) => line,
            None => self.line.insert(py.import("mvr_data._progress")?.call_method0("ProgressLine")?.unbind()),
        };
        line.call_method1(py, "show", (stage.name, stage.unit, stage.done, stage.total)).map(drop)
    }
}
