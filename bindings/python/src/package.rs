//! `DatasetPackage`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use mvr_data::text::quoted;
use mvr_data::{Doubt, TableRole};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::call::{call_python, from_input};
use crate::errors::OrRaise;
use crate::manifest::{Manifest, ManifestOrPath, describe};
use crate::opening::{name_to_reopen, open_reader, reading};
use crate::supervise::supervised;
use crate::table::DataTable;
use crate::values::WriterArgs;
use crate::vocabulary::Role;

/// A package, opened for reading or created for writing. An opened one can be pickled and used after a fork.
///
/// A new one is written in a hidden folder, and its root does not exist until finish(). As a context manager it
/// finishes on success and discards everything on an exception. A forked child cannot write it: see create_part().
#[pyclass(frozen, weakref, module = "mvr_data")]
pub(crate) struct DatasetPackage {
    pub(crate) package: mvr_data::DatasetPackage,
    /// A `finish` that fails raises its own exception, so dropping the package then prints nothing more.
    was_finish_called: AtomicBool,
}

impl From<mvr_data::DatasetPackage> for DatasetPackage {
    fn from(package: mvr_data::DatasetPackage) -> Self {
        Self { package, was_finish_called: AtomicBool::new(false) }
    }
}

impl Drop for DatasetPackage {
    /// Reports discarded rows on the process's stderr: a destructor cannot raise, and `sys.stderr` may be gone.
    fn drop(&mut self) {
        if !self.was_finish_called.load(Relaxed) && self.package.has_unpublished_rows() {
            let root = self.package.root_path().to_string_lossy();
            let cure = "call finish(), or write inside `with DatasetPackage.create(…) as package:`";
            let message = format!("error: {} was never finished, so its rows are discarded; {cure}", quoted(&root));
            let _ = writeln!(std::io::stderr(), "{message}");
        }
    }
}

#[pymethods]
impl DatasetPackage {
    /// Opens a published package. It opens no shard and checks no checksum.
    ///
    /// `root` may be an address. Its files are then fetched when they are read, and each is checked.
    #[staticmethod]
    fn open(py: Python<'_>, root: PathBuf) -> PyResult<Self> {
        Ok(mvr_data::DatasetPackage::from(open_reader(py, root)?).into())
    }

    /// Starts a package at `root`, where nothing may be. `manifest` is a Manifest or the path of a manifest file.
    #[staticmethod]
    #[pyo3(signature = (root, manifest, options=None))]
    fn create(py: Python<'_>, root: PathBuf, manifest: ManifestOrPath, options: Option<WriterArgs>) -> PyResult<Self> {
        py.detach(|| mvr_data::DatasetPackage::create(root, manifest.0, options.unwrap_or_default().0))
            .map(Self::from)
            .or_raise()
    }

    /// Starts one part of the package that will be at `root`. Any number of processes may each write their own.
    ///
    /// finish() seals the part. A sound part of that name with other content is a doubt, unless `replace` is set.
    #[staticmethod]
    #[pyo3(signature = (root, name, manifest, options=None, *, replace=false))]
    fn create_part(
        py: Python<'_>,
        root: PathBuf,
        name: &str,
        manifest: ManifestOrPath,
        options: Option<WriterArgs>,
        replace: bool,
    ) -> PyResult<Self> {
        let options = options.unwrap_or_default().0;
        let options = if replace { options.allowing(Doubt::PartDiffers) } else { options };
        py.detach(|| mvr_data::DatasetPackage::create_part(root, name, manifest.0, options)).map(Self::from).or_raise()
    }

    /// Verifies the parts and publishes them as one package, ordered by name, with numbers in numeric order.
    ///
    /// `names` must be exactly the finished parts. If anything is wrong, every part stays as it is. With
    /// `verify=False` the vectors are not read, and a damaged part gives a package that fails its checksum.
    #[staticmethod]
    #[pyo3(signature = (root, names, *, verify=true))]
    fn commit_parts(py: Python<'_>, root: PathBuf, names: &Bound<'_, PyAny>, verify: bool) -> PyResult<Self> {
        let names: Vec<String> = from_input(names, "id_list")?;
        let commit = || {
            if verify {
                mvr_data::DatasetPackage::commit_parts(root, &names)
            } else {
                mvr_data::DatasetPackage::commit_parts_without_verifying(root, &names)
            }
        };
        supervised(py, commit).map(Self::from)
    }

    /// Where the package is, or will be.
    fn root_path(&self) -> &Path {
        self.package.root_path()
    }

    /// The manifest.
    fn manifest(&self) -> Manifest {
        Manifest(self.package.manifest().clone())
    }

    /// The table of a role.
    fn table(slf: Bound<'_, Self>, role: Role) -> DataTable {
        DataTable { table: slf.get().package.table(role.0), package: slf.into_any().unbind() }
    }

    /// The objects that are searched.
    #[getter]
    fn base_table(slf: Bound<'_, Self>) -> DataTable {
        Self::table(slf, Role(TableRole::base()))
    }

    /// The queries.
    #[getter]
    fn query_table(slf: Bound<'_, Self>) -> DataTable {
        Self::table(slf, Role(TableRole::query()))
    }

    /// The judgments.
    #[getter]
    fn ground_truth_table(slf: Bound<'_, Self>) -> DataTable {
        Self::table(slf, Role(TableRole::ground_truth()))
    }

    /// Stores bytes, or the file at a path, in a new Raw package, once however often they are given. Returns the URI.
    fn add_payload(&self, py: Python<'_>, payload: &Bound<'_, PyAny>) -> PyResult<String> {
        let payload = call_python(py, "_inputs", "frozen_bytes", (payload,))?;
        if let Ok(bytes) = payload.extract::<PyBackedBytes>() {
            return py.detach(|| self.package.add_payload(&bytes)).or_raise();
        }
        let path: PathBuf = payload.extract()?;
        supervised(py, || self.package.add_payload_file(path))
    }

    /// A payload's bytes, whether it is loose or packed.
    fn read_payload<'py>(&self, py: Python<'py>, uri: &str) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &reading(py, self.package.reader().or_raise()?, || self.package.read_payload(uri))?))
    }

    /// Closes open appenders, checks the rules between tables, seals, syncs and publishes.
    ///
    /// If a rule fails, the staged data stays: add what is missing and call again. After success it does nothing.
    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.was_finish_called.store(true, Relaxed);
        supervised(py, || self.package.finish())
    }

    fn __enter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    #[pyo3(signature = (kind, _error, _traceback, /))]
    fn __exit__(
        &self,
        py: Python<'_>,
        kind: Option<Py<PyAny>>,
        _error: Py<PyAny>,
        _traceback: Py<PyAny>,
    ) -> PyResult<()> {
        if kind.is_none() {
            return self.finish(py);
        }
        py.detach(|| self.package.discard());
        Ok(())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (OsString,))> {
        if !self.package.is_published() {
            let advice = "an unfinished package cannot be pickled; give each process its own create_part()";
            return Err(pyo3::exceptions::PyTypeError::new_err(advice));
        }
        Ok((py.get_type::<Self>().getattr("open")?, (name_to_reopen(self.package.reader().or_raise()?),)))
    }

    fn __repr__(&self) -> String {
        let state = if self.package.is_published() { "at" } else { "unfinished, for" };
        format!(
            "<DatasetPackage {}, {state} {}>",
            describe(self.package.manifest()),
            quoted(&self.root_path().to_string_lossy())
        )
    }

    fn _repr_html_<'py>(slf: &Bound<'py, Self>) -> PyResult<Option<Bound<'py, PyAny>>> {
        if !slf.get().package.is_published() {
            return Ok(None);
        }
        call_python(slf.py(), "_notebook", "package_html", (slf,)).map(Some)
    }
}
