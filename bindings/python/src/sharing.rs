//! Pulling, pushing and the cache. `_sharing.py` gives them their public signatures.

use std::path::PathBuf;

use mvr_data_remote as remote;
use pyo3::prelude::*;

use crate::exchange::Report;
use crate::source::Package;
use crate::supervise::supervised;

/// The fields of `mvr_data.CacheUsage`.
#[derive(IntoPyObject)]
pub(crate) struct CacheUsage {
    path: PathBuf,
    files: usize,
    bytes: u64,
    limit: u64,
}

#[pyfunction]
pub(crate) fn pull(py: Python<'_>, address: Package, out: PathBuf) -> PyResult<Report> {
    supervised(py, || remote::pull(address.into_path(), out)).map(Report::from)
}

#[pyfunction]
pub(crate) fn push(
    py: Python<'_>,
    package: Package,
    address: PathBuf,
    private: bool,
    public: bool,
) -> PyResult<Report> {
    let mut options = remote::PushOptions::default();
    options.private = private;
    options.public = public;
    supervised(py, || remote::push(package, address, &options)).map(Report::from)
}

#[pyfunction]
pub(crate) fn cache(py: Python<'_>, clear: bool) -> PyResult<CacheUsage> {
    let remote::CacheUsage { path, files, bytes, limit, .. } =
        supervised(py, if clear { remote::clear_cache } else { remote::cache_usage })?;
    Ok(CacheUsage { path, files, bytes, limit })
}
