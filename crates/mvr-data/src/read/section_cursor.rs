//! Reads one shard's section of a side table that has a row for each object.

use std::sync::Arc;

use arrow_array::RecordBatch;

use crate::error::{Error, Result, RuleCode};
use crate::format::rows::object_ids;
use crate::shard::Shard;
use crate::text::quoted;

/// Reads the rows of a section in order, and checks each against its object.
///
/// [`DataReader::open_section`](super::DataReader::open_section) gives one.
#[derive(Debug, Clone)]
pub struct SectionCursor {
    file: Arc<Shard>,
    check_row: fn(&RecordBatch, usize, usize) -> Result<()>,
    invalid: RuleCode,
    batch: Option<RecordBatch>,
    next_batch: usize,
    /// The next row of `batch`, or a row beyond it.
    next_row: usize,
}

impl SectionCursor {
    pub(super) fn new(file: Shard, check_row: fn(&RecordBatch, usize, usize) -> Result<()>, invalid: RuleCode) -> Self {
        Self { file: file.into(), check_row, invalid, batch: None, next_batch: 0, next_row: 0 }
    }

    /// Passes over some rows without decoding them.
    pub fn skip(&mut self, rows: usize) {
        self.next_row += rows;
    }

    fn invalid(&self, message: impl std::fmt::Display) -> Error {
        Error::broken(self.invalid, message).in_file(self.file.path())
    }

    /// Decodes the batch that holds the next row. Leaves no batch if there is no such row.
    fn seek(&mut self) -> Result<()> {
        let mut rows = self.batch.as_ref().map_or(0, RecordBatch::num_rows);
        while self.next_row >= rows {
            self.next_row -= rows;
            self.batch = None;
            if self.next_batch == self.file.batch_count() {
                break;
            }
            rows = self.file.batch_size(self.next_batch)?.rows;
            if self.next_row < rows {
                self.batch = Some(self.file.batch(self.next_batch)?);
            }
            self.next_batch += 1;
        }
        Ok(())
    }

    /// The first row of each of the file's batches.
    pub(super) fn batch_starts(&self) -> Result<Vec<usize>> {
        let mut starts = Vec::new();
        let mut start = 0;
        for batch in 0..self.file.batch_count() {
            starts.push(start);
            start += self.file.batch_size(batch)?.rows;
        }
        Ok(starts)
    }

    /// The bytes that the file's batches take in it.
    pub(super) fn stored_bytes(&self) -> u64 {
        (0..self.file.batch_count()).map(|batch| self.file.stored_bytes(batch)).sum()
    }

    /// Decodes the batch that holds the next row, and returns the bytes that it has expanded to.
    pub(super) fn load(&mut self) -> Result<u64> {
        self.seek()?;
        Ok(if self.batch.is_some() { self.file.batch_size(self.next_batch - 1)?.expanded_bytes } else { 0 })
    }

    /// The next row, as a batch and a position in it. It must belong to the object with this ID and number of vectors.
    pub fn next_row(&mut self, id: &str, vectors: usize) -> Result<(RecordBatch, usize)> {
        let check_row = self.check_row;
        self.read_next(id, |batch, row| check_row(batch, row, vectors).map(|()| (batch.clone(), row)))
    }

    /// Reads the next row, which must belong to the object with this ID. `read` checks it, in place of the side table.
    pub(super) fn read_next<T>(&mut self, id: &str, read: impl FnOnce(&RecordBatch, usize) -> Result<T>) -> Result<T> {
        self.seek()?;
        let row = self.next_row;
        self.next_row += 1;
        let Some(batch) = self.batch.as_ref().filter(|batch| object_ids(batch).value(row) == id) else {
            return Err(self.invalid(format!("does not have object {} in the row that its shard has", quoted(id))));
        };
        read(batch, row).map_err(|fault| self.invalid(format!("object {}: {}", quoted(id), fault.message())))
    }

    /// Requires that every row has been read.
    pub fn finish(mut self) -> Result<()> {
        self.seek()?;
        if self.batch.is_some() { Err(self.invalid("has more rows than its shard")) } else { Ok(()) }
    }
}
