//! Opening and reading a package without holding the GIL.

use std::ffi::OsString;
use std::path::PathBuf;

use mvr_data::Result;
use mvr_data::storage::split_scheme;
use mvr_data_remote::Location;
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::supervise::supervised;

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
    if reader.files().reads_are_costly() { supervised(py, read) } else { py.detach(read).or_raise() }
}
