//! Arrow data, to and from Python, without a copy.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_pyarrow::{FromPyArrow, IntoPyArrow};
use mvr_data::internal::errors::guard_decoder;
use mvr_data::{Error, Result, Table};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyIterator};

use crate::errors::OrRaise;
use crate::supervise::Caller;
use crate::values::call_python;

pub(crate) fn to_table(py: Python<'_>, table: Table) -> PyResult<Bound<'_, PyAny>> {
    let batches = RecordBatchIterator::new(table.batches.into_iter().map(Ok), table.schema);
    (Box::new(batches) as Box<dyn RecordBatchReader + Send>).into_pyarrow(py)?.call_method0("read_all")
}

pub(crate) fn to_stream(py: Python<'_>, scanner: mvr_data::BatchReader) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(py, scanner.into_c_stream(), c"arrow_array_stream")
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
            let next = caller.run(move |py| match batches.bind(py).clone().next() {
                Some(batch) => import_batch(&batch?).map(Some),
                None => Ok(None),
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

fn import_batch(batch: &Bound<'_, PyAny>) -> PyResult<RecordBatch> {
    let invalid =
        |cause: PyErr| Error::invalid(format!("the batch is not valid Arrow data: {}", cause.value(batch.py())));
    guard_decoder(|| RecordBatch::from_pyarrow_bound(batch).map_err(invalid)).or_raise()
}
