//! Refuses a run at its first repeated row. A few kilobytes of Parquet or gzip can repeat one row without end.

use arrow_array::RecordBatch;
use mvr_data::index::KeyIndex;
use mvr_data::text::quoted;
use mvr_data::write::text_column;
use mvr_data::{Error, Result};

/// A batch is checked this many rows at a time, since its IDs may be indices into a dictionary.
const ROWS_AT_ONCE: usize = 1024;

/// The pairs of a query and an object so far.
#[derive(Default)]
pub(super) struct SeenPairs {
    queries: KeyIndex,
    /// A query's number, and then an object's ID.
    pairs: KeyIndex,
    key: Vec<u8>,
}

impl SeenPairs {
    pub(super) fn add(&mut self, query: &str, object: &str) -> Result<()> {
        let query_number = self.queries.intern(query.as_bytes())? as u32;
        self.key.clear();
        self.key.extend(query_number.to_le_bytes());
        self.key.extend(object.as_bytes());
        if self.pairs.insert(&self.key)?.is_some() {
            return Err(Error::invalid(format!("lists object {} twice for query {}", quoted(object), quoted(query))));
        }
        Ok(())
    }

    /// Adds the rows of a batch that has the columns `query_id` and `object_id`.
    pub(super) fn add_batch(&mut self, batch: &RecordBatch) -> Result<()> {
        for start in (0..batch.num_rows()).step_by(ROWS_AT_ONCE) {
            let rows = batch.slice(start, ROWS_AT_ONCE.min(batch.num_rows() - start));
            let ids = |name| text_column(&rows[name]).map_err(|error| Error::invalid(error.message()).within(name));
            let queries = ids("query_id")?;
            let objects = ids("object_id")?;
            for row in 0..rows.num_rows() {
                self.add(queries.value(row), objects.value(row))?;
            }
        }
        Ok(())
    }
}
