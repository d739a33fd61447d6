//! Copies of chosen rows.

use arrow_array::{RecordBatch, UInt64Array};
use arrow_select::interleave::interleave_record_batch;
use arrow_select::take::take_record_batch;

use super::{DataReader, Table};
use crate::error::Result;
use crate::format::TableRole;
use crate::format::rows::row_bytes;
use crate::progress;

/// `take` starts another batch past this size, far below what 32-bit offsets can hold.
const TAKEN_BATCH_BYTES: usize = 64 << 20;

impl DataReader {
    /// A copy of the rows with these IDs, in this order, as they are stored.
    pub fn take(&self, role: TableRole, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Table> {
        let objects = self.objects(role)?;
        let ids = Vec::from_iter(ids);
        objects.prepare_for(ids.iter().map(|id| id.as_ref().as_bytes()))?;
        let wanted = ids.iter().map(|id| Ok((self.row_of(role, id.as_ref())?, id))).collect::<Result<Vec<_>>>()?;

        let mut sources = Vec::new();
        // For each wanted row: its source and its position there, and its size.
        let (mut places, mut sizes) = (vec![(0, 0); wanted.len()], vec![0; wanted.len()]);
        objects.visit_rows_by_batch(&wanted, |decoded, rows| {
            for (at, &(place, position)) in rows.iter().enumerate() {
                places[place] = (sources.len(), if decoded.is_mapped() { position } else { at });
                sizes[place] = row_bytes(&decoded.batch, position);
            }
            // Holding every batch that was decompressed or fetched could take far more memory than the result.
            let positions = || UInt64Array::from_iter_values(rows.iter().map(|&(_, position)| position as u64));
            let batch = &decoded.batch;
            sources.push(if decoded.is_mapped() { batch.clone() } else { take_record_batch(batch, &positions())? });
            Ok(())
        })?;

        let sources: Vec<&RecordBatch> = sources.iter().collect();
        let mut table = Table { schema: self.manifest().table_schema(role), batches: Vec::new() };
        let (mut start, mut bytes) = (0, 0);
        for end in 1..=places.len() {
            bytes += sizes[end - 1];
            if bytes >= TAKEN_BATCH_BYTES || end == places.len() {
                progress::check_cancelled()?;
                table.batches.push(interleave_record_batch(&sources, &places[start..end])?);
                (start, bytes) = (end, 0);
            }
        }
        Ok(table)
    }
}
