//! Parquet files, and Arrow IPC files and streams.

use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_buffer::Buffer;
use arrow_schema::SchemaRef;
use mvr_data::error::guard_decoder;
use mvr_data::text::quoted;
use mvr_data::{Result, Table, progress};

use super::parquet::{self, FailedRead, FileCursor};
use super::record::{Field, Place};
use super::{ipc, values};

/// A Parquet or Arrow table, read batch by batch.
pub struct Columnar {
    batches: Box<dyn RecordBatchReader + Send>,
    path: PathBuf,
    is_parquet: bool,
    failed_read: FailedRead,
}

impl Columnar {
    fn new(batches: Box<dyn RecordBatchReader + Send>, path: &Path) -> Self {
        Self { batches, path: path.into(), is_parquet: false, failed_read: FailedRead::default() }
    }

    pub(crate) fn from_parquet_file(file: File, path: &Path) -> Result<Self> {
        let failed_read = FailedRead::default();
        let batches = parquet::batches(FileCursor::new(file, failed_read.clone())?);
        let batches = batches.map_err(|error| failed_read.or(error))?;
        Ok(Self { is_parquet: true, failed_read, ..Self::new(batches, path) })
    }

    pub(crate) fn from_parquet_bytes(bytes: Buffer, path: &Path) -> Result<Self> {
        Ok(Self { is_parquet: true, ..Self::new(parquet::batches(bytes::Bytes::from_owner(bytes))?, path) })
    }

    pub(crate) fn from_arrow(bytes: Buffer, path: &Path) -> Result<Self> {
        Ok(Self::new(ipc::open(bytes)?, path))
    }

    /// A table in memory. Messages call it `name`.
    pub fn from_table(table: Table, name: &str) -> Self {
        Self::new(Box::new(RecordBatchIterator::new(table.batches.into_iter().map(Ok), table.schema)), Path::new(name))
    }

    /// The name of the table's format.
    pub fn form(&self) -> &'static str {
        if self.is_parquet { "Parquet" } else { "Arrow" }
    }

    /// The table's columns.
    pub fn schema(&self) -> SchemaRef {
        self.batches.schema()
    }

    /// Decodes and validates the next batch.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        progress::check_cancelled()?;
        let decode = || {
            let batch = self.batches.next().transpose()?;
            // Arrow's reader validates its arrays, and Parquet's does not.
            if let Some(batch) = batch.as_ref().filter(|_| self.is_parquet) {
                batch.columns().iter().try_for_each(|column| column.to_data().validate_full())?;
            }
            Ok(batch)
        };
        guard_decoder(decode).map_err(|error| self.failed_read.or(error).in_file(&self.path))
    }

    /// Calls `visit` with each row's place, its batch and its position there. Errors get the row's place.
    pub fn visit_rows(&mut self, mut visit: impl FnMut(Place, &RecordBatch, usize) -> Result<()>) -> Result<()> {
        let mut rows = 0;
        while let Some(batch) = self.next_batch()? {
            for row in 0..batch.num_rows() {
                rows += 1;
                let place = Place::Row(rows);
                visit(place, &batch, row).map_err(|error| place.blame(&self.path, error))?;
            }
        }
        Ok(())
    }
}

pub(crate) fn fields(batch: &RecordBatch, row: usize) -> Result<Vec<Field<'_>>> {
    let mut fields = Vec::with_capacity(batch.num_columns());
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let name = field.name();
        // pandas adds such a column when a frame's rows were filtered.
        if name.starts_with("__index_level_") && array.data_type().is_integer() {
            continue;
        }
        let value =
            values::value(name, array, row).map_err(|error| error.within(format!("column {}", quoted(name))))?;
        fields.push((name.into(), value));
    }
    Ok(fields)
}
