//! Parquet files, and Arrow IPC files and streams.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::SchemaRef;
use mvr_data::internal::errors::{InFile, guard_decoder};
use mvr_data::internal::progress;
use mvr_data::internal::storage::map_file;
use mvr_data::internal::text::quoted;
use mvr_data::{Error, Result};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::record::{Field, Place, Visit};
use super::{ipc, values};

/// Rows of a Parquet file are read about this many bytes at a time.
const BATCH_BYTES: i64 = 16 << 20;

pub(crate) struct Columnar {
    batches: Box<dyn RecordBatchReader + Send>,
    path: PathBuf,
}

fn parquet(file: File) -> Result<Box<dyn RecordBatchReader + Send>> {
    let unreadable = |error| Error::invalid(format!("cannot be read as Parquet: {error}"));
    let builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(unreadable)?;
    let groups = builder.metadata().row_groups().iter();
    let row_bytes = groups.map(|group| group.total_byte_size() / group.num_rows().max(1)).max().unwrap_or(1);
    let rows = (BATCH_BYTES / row_bytes.max(1)).clamp(1, 1024);
    Ok(Box::new(builder.with_batch_size(rows as usize).build().map_err(unreadable)?))
}

impl Columnar {
    pub(crate) fn begins(start: &[u8]) -> bool {
        // A text file may begin with the letters of Parquet's mark, but not with the control byte after them.
        matches!(start, [b'P', b'A', b'R', b'1', 0..=8 | 0x0e..=0x1f, ..] | [0xff, 0xff, 0xff, 0xff, ..])
            || start.starts_with(b"ARROW1\0")
    }

    pub(crate) fn open(mut file: &File, path: &Path) -> Result<Self> {
        let mut first = [0];
        file.rewind().and_then(|()| file.read_exact(&mut first)).in_file(path)?;
        let batches = match first {
            [b'P'] => guard_decoder(|| parquet(file.try_clone()?)),
            _ => ipc::open(map_file(file).in_file(path)?),
        };
        Ok(Self { batches: batches.in_file(path)?, path: path.into() })
    }

    pub(crate) fn schema(&self) -> SchemaRef {
        self.batches.schema()
    }

    pub(crate) fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        progress::check_cancelled()?;
        guard_decoder(|| Ok(self.batches.next().transpose()?)).in_file(&self.path)
    }

    pub(crate) fn visit_rows(&mut self, visit: Visit<'_>) -> Result<()> {
        let mut rows = 0;
        while let Some(batch) = self.next_batch()? {
            for row in 0..batch.num_rows() {
                rows += 1;
                let visited = fields(&batch, row).and_then(|fields| visit(Place::Row(rows), &fields));
                visited.map_err(|error| Place::Row(rows).blame(&self.path, error))?;
            }
        }
        Ok(())
    }
}

pub(crate) fn fields(batch: &RecordBatch, row: usize) -> Result<Vec<Field<'_>>> {
    let columns = batch.schema_ref().fields().iter().map(|field| field.name()).zip(batch.columns());
    // pandas adds such a column when a frame's rows were filtered.
    let columns =
        columns.filter(|(name, array)| !(name.starts_with("__index_level_") && array.data_type().is_integer()));
    columns
        .map(|(name, array)| match values::value(name, array, row) {
            Ok(value) => Ok((name.into(), value)),
            Err(error) => Err(error.within(format!("column {}", quoted(name)))),
        })
        .collect()
}
