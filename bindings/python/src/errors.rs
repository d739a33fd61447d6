//! Errors as exceptions, and warnings as warnings.

use std::error::Error as _;
use std::ffi::CString;

use mvr_data::{Error, ErrorKind, Notice};
use pyo3::exceptions::{
    PyFileExistsError, PyFileNotFoundError, PyKeyError, PyKeyboardInterrupt, PyOSError, PyRuntimeError, PyTypeError,
    PyUserWarning, PyValueError,
};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::call::call_python;

pyo3::import_exception!(mvr_data._records, IncompletePackageError);
pyo3::import_exception!(mvr_data._records, DoubtError);

/// Notices on their way to Python, where each is a `mvr_data.Notice`.
pub(crate) struct Warnings(pub(crate) Vec<Notice>);

/// A result, and the warnings that Python gives for it.
pub(crate) type WithWarnings<'py> = (Bound<'py, PyAny>, Warnings);

impl<'py> IntoPyObject<'py> for Warnings {
    type Target = PyList;
    type Output = Bound<'py, PyList>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let convert = |notice: Notice| {
            call_python(py, "_records", "Notice", (notice.to_string(), notice.code.to_string(), notice.path))
        };
        PyList::new(py, self.0.into_iter().map(convert).collect::<PyResult<Vec<_>>>()?)
    }
}

/// Converts an error to an exception. One that the user's own code raised is raised again unchanged.
pub(crate) fn exception(error: Error) -> PyErr {
    if let Some(own) = error.source().and_then(|source| source.downcast_ref::<PyErr>()) {
        return Python::attach(|py| own.clone_ref(py));
    }
    let message = error.to_string();
    match (error.kind(), error.raw_os_error()) {
        (ErrorKind::Io | ErrorKind::NotFound | ErrorKind::AlreadyExists, Some(errno)) => {
            PyOSError::new_err((errno, message))
        }
        (ErrorKind::Io, _) => PyOSError::new_err(message),
        (ErrorKind::NotFound, _) => PyFileNotFoundError::new_err(message),
        (ErrorKind::AlreadyExists, _) => PyFileExistsError::new_err(message),
        (ErrorKind::Incomplete, _) => IncompletePackageError::new_err(message),
        (ErrorKind::Doubt, _) => DoubtError::new_err((message, Warnings(error.doubts().into()))),
        (ErrorKind::WrongType, _) => PyTypeError::new_err(message),
        (ErrorKind::UnknownId, _) => PyKeyError::new_err(message),
        (ErrorKind::Cancelled, _) => PyKeyboardInterrupt::new_err(message),
        (ErrorKind::Internal, _) => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for mvr_data::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

/// Warns at the line that called a native method.
pub(crate) fn warn(py: Python<'_>, warnings: Vec<Notice>) -> PyResult<()> {
    for warning in warnings {
        let text = CString::new(warning.to_string())?;
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), &text, 1)?;
    }
    Ok(())
}
