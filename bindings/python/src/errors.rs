//! Errors as exceptions, and warnings as warnings.

use std::error::Error as _;
use std::ffi::CString;

use mvr_data::{Error, ErrorKind};
use pyo3::exceptions::{
    PyFileExistsError, PyFileNotFoundError, PyKeyError, PyKeyboardInterrupt, PyOSError, PyRuntimeError, PyTypeError,
    PyUserWarning, PyValueError,
};
use pyo3::prelude::*;

pyo3::import_exception!(mvr_data._records, IncompletePackageError);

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
pub(crate) fn warn(py: Python<'_>, warnings: Vec<String>) -> PyResult<()> {
    for warning in warnings {
        let text = CString::new(mvr_data::internal::text::printable(&warning).as_bytes())?;
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), &text, 1)?;
    }
    Ok(())
}
