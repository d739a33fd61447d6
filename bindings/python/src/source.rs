//! A package as an argument.

use std::ffi::OsString;
use std::path::PathBuf;

use mvr_data::Result;
use mvr_data::storage::split_scheme;
use mvr_data_remote::Location;
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::package::DatasetPackage;
use crate::reader::DataReader;
use crate::supervise::supervised;

/// A path, an address, or a package that Python has opened. That is handed over as it is.
pub(crate) struct Package(pub(crate) Location);

impl<'py> FromPyObject<'_, 'py> for Package {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(package) = value.cast::<DatasetPackage>() {
            return Ok(Self(Location::Opened(package.get().package.reader().or_raise()?.clone())));
        }
        if let Ok(reader) = value.cast::<DataReader>() {
            return Ok(Self(Location::Opened(reader.get().0.clone())));
        }
        Ok(Self(Location::Named(value.extract()?)))
    }
}

/// Opens a folder or an address. Only an address can take so long that it needs Ctrl-C.
pub(crate) fn open_reader(py: Python<'_>, root: PathBuf) -> PyResult<mvr_data::DataReader> {
    let open = || mvr_data_remote::open(&root);
    if split_scheme(&root).is_some() { supervised(py, open) } else { py.detach(open).or_raise() }
}

/// What opens the same package in another process: its folder, or its address with the revision and the digest.
pub(crate) fn name_to_reopen(reader: &mvr_data::DataReader) -> OsString {
    Location::Opened(reader.clone()).name().into()
}

/// Runs a short read without the GIL. One that may wait for a server also gets progress and Ctrl-C.
pub(crate) fn reading<T: Send>(
    py: Python<'_>,
    reader: &mvr_data::DataReader,
    read: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    if reader.files().is_remote() { supervised(py, read) } else { py.detach(read).or_raise() }
}
