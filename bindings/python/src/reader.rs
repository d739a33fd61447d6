//! `DataReader` and `BatchReader`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use arrow_schema::SchemaRef;
use mvr_data::text::{listed, quoted};
use mvr_data::threads::{Process, locked};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::arrow::{to_batch, to_schema, to_stream, to_table};
use crate::call::call_python;
use crate::errors::OrRaise;
use crate::manifest::{Manifest, describe};
use crate::opening::{name_to_reopen, open_reader};
use crate::supervise::supervised;
use crate::vocabulary::Role;

/// Reads a package's tables without copying them. It can be shared between threads, and pickled.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct DataReader(pub(crate) mvr_data::DataReader);

#[pymethods]
impl DataReader {
    /// Loads the manifest and lists the tables' folders. It opens no shard and checks no checksum.
    ///
    /// `root` may be an address. Its files are then fetched when they are read, and each is checked.
    #[staticmethod]
    fn open(py: Python<'_>, root: PathBuf) -> PyResult<Self> {
        open_reader(py, root).map(Self)
    }

    /// The package's folder, absolute and without links; or its address.
    fn root_path(&self) -> &Path {
        self.0.root_path()
    }

    /// The manifest.
    fn manifest(&self) -> Manifest {
        Manifest(self.0.manifest().clone())
    }

    /// A table's schema and shards.
    fn table_info<'py>(&self, py: Python<'py>, role: Role) -> PyResult<Bound<'py, PyAny>> {
        let info = self.0.table_info(role.0);
        call_python(py, "_records", "TableInfo", (to_schema(py, info.schema.clone())?, &info.shards))
    }

    /// Starts a pass over a table, as a pyarrow.RecordBatchReader. It and its batches outlive this reader.
    fn get_batched_scanner<'py>(&self, py: Python<'py>, role: Role) -> PyResult<Bound<'py, PyAny>> {
        let scanner = py.detach(|| self.0.get_batched_scanner(role.0)).or_raise()?;
        call_python(py, "_arrow", "import_reader", (to_stream(py, scanner)?,))
    }

    /// A whole table, as a pyarrow.Table over the mapped shards.
    fn read_table<'py>(&self, py: Python<'py>, role: Role) -> PyResult<Bound<'py, PyAny>> {
        to_table(py, supervised(py, || self.0.read_table(role.0))?)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (OsString,))> {
        Ok((py.get_type::<Self>().getattr("open")?, (name_to_reopen(&self.0),)))
    }

    fn __repr__(&self) -> String {
        format!("<DataReader of {} at {}>", describe(self.0.manifest()), quoted(&self.root_path().to_string_lossy()))
    }
}

/// One pass over a table: an iterator of pyarrow.RecordBatch, and an Arrow stream.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct BatchReader {
    schema: SchemaRef,
    scanner: Mutex<Option<mvr_data::BatchReader>>,
    process: Process,
    /// Whether a batch may take so long that it needs Ctrl-C.
    is_costly: bool,
}

impl BatchReader {
    fn lock_scanner(&self) -> PyResult<MutexGuard<'_, Option<mvr_data::BatchReader>>> {
        if self.process.is_current() {
            return Ok(locked(&self.scanner));
        }
        // The thread that held the lock at the fork does not exist here, so waiting would never end.
        let advice = "another thread was using this reader when the process was forked; make a new one";
        self.scanner.try_lock().map_err(|_| PyValueError::new_err(advice))
    }
}

impl From<mvr_data::BatchReader> for BatchReader {
    fn from(scanner: mvr_data::BatchReader) -> Self {
        let is_costly = scanner.reads_are_costly();
        Self { schema: scanner.schema(), scanner: Mutex::new(Some(scanner)), process: Process::current(), is_costly }
    }
}

fn handed_over() -> PyErr {
    PyValueError::new_err("this reader was handed over as a stream; make another, or pass the table itself")
}

#[pymethods]
impl BatchReader {
    /// The table's canonical schema.
    #[getter]
    fn schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_schema(py, self.schema.clone())
    }

    fn __iter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let next_batch = || self.lock_scanner()?.as_mut().ok_or_else(handed_over)?.next_batch().or_raise();
        let batch = if self.is_costly { supervised(py, || Ok(next_batch()))?? } else { py.detach(next_batch)? };
        match batch {
            Some(batch) => to_batch(py, batch).map(Some),
            None => Ok(None),
        }
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.schema(py)?.call_method0("__arrow_c_schema__")
    }

    /// Hands the remaining batches over, always under the canonical schema.
    #[pyo3(signature = (requested_schema=None))]
    pub(crate) fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        #[allow(unused_variables, reason = "the protocol lets a producer decline")] requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        to_stream(py, py.detach(|| self.lock_scanner()?.take().ok_or_else(handed_over))?)
    }

    fn __repr__(&self) -> String {
        format!("<BatchReader of {}>", listed(self.schema.fields().iter().map(|field| field.name())))
    }
}
