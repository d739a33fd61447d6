//! `Checksum`.

use mvr_data::PackageSource;
use mvr_data::checksum::verify_afresh;
use pyo3::prelude::*;

use crate::errors::warn;
use crate::source::Package;
use crate::supervise::supervised;
use crate::values::AllowArg;

/// Verifies and writes a package's checksums. A checksum finds damage; it does not prove who published.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct Checksum;

#[pymethods]
impl Checksum {
    /// Checks the files against what was sealed, and returns the digest. The ValueError names those that differ.
    #[staticmethod]
    fn verify(py: Python<'_>, root: Package) -> PyResult<String> {
        let (digest, note) = supervised(py, || verify_afresh(root.0.to_files()?))?;
        warn(py, Vec::from_iter(note))?;
        Ok(digest)
    }

    /// Seals the files as they are now, and returns the digest. Data that has changed is the doubt "data-changed".
    #[staticmethod]
    #[pyo3(signature = (root, *, allow=None))]
    fn refresh(py: Python<'_>, root: Package, allow: Option<AllowArg>) -> PyResult<String> {
        let (digest, warnings) =
            supervised(py, || mvr_data::Checksum::refresh(root.0.name(), allow.unwrap_or_default().0))?;
        warn(py, warnings)?;
        Ok(digest)
    }

    /// The digest, in hex, of the files as they are now.
    #[staticmethod]
    fn compute(py: Python<'_>, root: Package) -> PyResult<String> {
        supervised(py, || mvr_data::Checksum::compute(root.0))
    }
}
