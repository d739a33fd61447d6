//! One shard, written batch by batch.

use std::sync::Arc;

use arrow_array::RecordBatch;

use super::state::State;
use crate::error::Result;
use crate::format::TableRole;
use crate::lock::locked;
use crate::write::{AppenderId, normalise};

/// Writes one shard. It is closed by [`Self::close`], by dropping it, or by the package's `finish`.
#[derive(Debug)]
pub struct BatchAppender {
    state: Arc<State>,
    role: TableRole,
    appender_id: AppenderId,
    provisional: bool,
}

impl BatchAppender {
    /// A `provisional` shard joins its table when it is closed, and vanishes if it is dropped.
    pub(super) fn open(state: &Arc<State>, role: TableRole, provisional: bool) -> Result<Self> {
        let appender_id = state.write(|writer| writer.open_shard(role, provisional))?;
        Ok(Self { state: state.clone(), role, appender_id, provisional })
    }

    /// Brings a batch to the table's schema, checks it and writes it. A refused batch writes nothing.
    ///
    /// Returns warnings, such as for all-zero vectors.
    pub fn append_batch(&self, batch: &RecordBatch) -> Result<Vec<String>> {
        let batch = normalise(batch, &self.state.manifest, self.role)?;
        self.state.write(|writer| writer.append_batch(self.appender_id, &batch))
    }

    /// Ends the shard. Closing again does nothing.
    pub fn close(&self) -> Result<()> {
        if let Some(writer) = locked(&self.state.writer).as_mut() {
            writer.check_usable()?;
            writer.close_shard(self.appender_id)?;
        }
        Ok(())
    }
}

impl Drop for BatchAppender {
    fn drop(&mut self) {
        if !self.provisional {
            let _reported_by_finish = self.close();
        } else if let Some(writer) = locked(&self.state.writer).as_mut() {
            writer.abandon_shard(self.appender_id);
        }
    }
}
