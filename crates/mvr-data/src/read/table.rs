//! A whole table in memory.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

/// Batches under one schema. They are never concatenated, so a table can pass 2 GiB and stay mapped.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    /// The schema of every batch.
    pub schema: SchemaRef,
    /// The rows, in order.
    pub batches: Vec<RecordBatch>,
}

impl Table {
    /// The rows in all batches.
    pub fn num_rows(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }
}

impl From<RecordBatch> for Table {
    fn from(batch: RecordBatch) -> Self {
        Self { schema: batch.schema(), batches: vec![batch] }
    }
}
