//! Where a job's calls into Python run.

use mvr_data::{Error, Result};
use pyo3::exceptions::{PyImportError, PyValueError};
use pyo3::prelude::*;

use crate::supervise::Caller;

/// Runs Python code for a job that is itself running without the GIL.
pub(crate) trait Interpreter: Clone + Send + Sync + 'static {
    fn run<T: Send + 'static>(&self, code: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static) -> Result<T>;
}

impl Interpreter for Caller {
    fn run<T: Send + 'static>(&self, code: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static) -> Result<T> {
        Caller::run(self, code)
    }
}

/// The interpreter of the `mvrdata` script, whose users see messages and no exceptions.
#[derive(Clone)]
pub(crate) struct Script;

impl Interpreter for Script {
    fn run<T: Send + 'static>(&self, code: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static) -> Result<T> {
        attached(code)
    }
}

/// A `ValueError` or an `ImportError` is a refusal in plain words. Any other exception keeps its name, which may be all
/// that it says.
pub(crate) fn attached<T>(code: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
    Python::attach(|py| {
        code(py).map_err(|exception| {
            if exception.is_instance_of::<PyValueError>(py) || exception.get_type(py).is(py.get_type::<PyImportError>())
            {
                Error::invalid(exception.value(py))
            } else {
                Error::external(exception)
            }
        })
    })
}
