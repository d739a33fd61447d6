//! Arrow data, to and from Python, without a copy.

use std::sync::Arc;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_pyarrow::FromPyArrow;
use arrow_schema::SchemaRef;
use mvr_data::error::guard_decoder;
use mvr_data::{Error, Result, Table};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyIterator};

use crate::call::{builtin, call, call_python};
use crate::errors::OrRaise;
use crate::supervise::{Caller, supervised};

/// Gives PyArrow the batches through [`call_python`], since it lets go of the GIL as it imports them.
fn export<'py>(py: Python<'py>, table: Table, function: &str) -> PyResult<Bound<'py, PyAny>> {
    let batches = RecordBatchIterator::new(table.batches.into_iter().map(Ok), table.schema);
    let stream = PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")?;
    call_python(py, "_arrow", function, (stream,))
}

pub(crate) fn to_table(py: Python<'_>, table: Table) -> PyResult<Bound<'_, PyAny>> {
    export(py, table, "import_table")
}

pub(crate) fn to_batch(py: Python<'_>, batch: RecordBatch) -> PyResult<Bound<'_, PyAny>> {
    export(py, batch.into(), "import_batch")
}

pub(crate) fn to_schema(py: Python<'_>, schema: SchemaRef) -> PyResult<Bound<'_, PyAny>> {
    export(py, Table { schema, batches: Vec::new() }, "import_schema")
}

pub(crate) fn to_stream(py: Python<'_>, scanner: mvr_data::BatchReader) -> PyResult<Bound<'_, PyCapsule>> {
    let stream = if scanner.reads_are_costly() {
        scanner.into_c_stream_with(next_or_interrupt)
    } else {
        scanner.into_c_stream()
    };
    PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
}

/// A stream's consumer does not look for Ctrl-C, and a table from a server may take hours.
///
/// A stream carries only a message, so the consumer raises an error of its own that names the interruption.
fn next_or_interrupt(scanner: &mut mvr_data::BatchReader) -> Result<Option<RecordBatch>> {
    let interruptible = |py: Python<'_>| {
        let batch = py.check_signals().and_then(|()| supervised(py, || Ok(scanner.next_batch())));
        batch.map_err(Error::external)?
    };
    Python::try_attach(interruptible).unwrap_or_else(|| Err(Error::invalid("the interpreter is exiting")))
}

/// The batches of any Arrow source. Each is imported with its own schema and fully validated.
pub(crate) struct Batches(Arc<Py<PyIterator>>);

impl<'py> FromPyObject<'_, 'py> for Batches {
    type Error = PyErr;

    fn extract(source: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(Arc::new(call_python(source.py(), "_arrow", "batches", (source,))?.try_iter()?.unbind())))
    }
}

impl Batches {
    /// Iterates over the batches. Each is fetched on the calling Python thread.
    pub(crate) fn pull(self, caller: &Caller) -> impl Iterator<Item = Result<RecordBatch>> {
        std::iter::from_fn(move || {
            let batches = self.0.clone();
            let next = caller.run(move |py| {
                let batch = call(&builtin(py, "next")?, (batches.bind(py), py.None()))?;
                if batch.is_none() { Ok(None) } else { import_batch(&batch).map(Some) }
            });
            next.transpose()
        })
    }

    pub(crate) fn collect(self, caller: &Caller) -> Result<Table> {
        let batches = self.pull(caller).collect::<Result<Vec<_>>>()?;
        let schema = batches.first().ok_or_else(|| Error::invalid("there is no table"))?.schema();
        Ok(Table { schema, batches })
    }
}

/// A batch that PyArrow has exported already, so that importing it runs no Python code.
#[pyclass(frozen, module = "mvr_data._native")]
struct ExportedBatch(Py<PyAny>);

#[pymethods]
impl ExportedBatch {
    fn __arrow_c_array__(&self) -> &Py<PyAny> {
        &self.0
    }
}

pub(crate) fn import_batch(batch: &Bound<'_, PyAny>) -> PyResult<RecordBatch> {
    let py = batch.py();
    let invalid = |cause: PyErr| Error::invalid(format!("the batch is not valid Arrow data: {}", cause.value(py)));
    let capsules = call_python(py, "_arrow", "export_batch", (batch,))?;
    let exported = Bound::new(py, ExportedBatch(capsules.unbind()))?;
    guard_decoder(|| RecordBatch::from_pyarrow_bound(&exported).map_err(invalid)).or_raise()
}
