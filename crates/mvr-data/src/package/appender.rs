//! One shard, written batch by batch.

use std::sync::Arc;

use arrow_array::RecordBatch;

use super::state::State;
use crate::error::{ErrorKind, Notice, Result};
use crate::format::TableRole;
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
    /// All-zero vectors are the doubt `vectors-zero`. If that is allowed, it is returned as a warning.
    pub fn append_batch(&self, batch: &RecordBatch) -> Result<Vec<Notice>> {
        let batch = normalise(batch, &self.state.manifest, self.role)?;
        self.state.write(|writer| writer.append_batch(self.appender_id, &batch))
    }

    /// Appends one batch after another, and returns the first warning.
    ///
    /// After a cancellation the caller cannot know how many were written, so the package can no longer be finished.
    pub fn append_batches(&self, batches: impl Iterator<Item = Result<RecordBatch>>) -> Result<Vec<Notice>> {
        let mut warnings = Vec::new();
        for (written, batch) in batches.enumerate() {
            match batch.and_then(|batch| self.append_batch(&batch)) {
                Ok(more) => warnings.extend(more),
                // A provisional shard vanishes with all its batches.
                Err(error) if written > 0 && !self.provisional && error.kind() == ErrorKind::Cancelled => {
                    if let Some(writer) = self.state.lock_writer()?.as_mut() {
                        writer.poison("append_batch was interrupted after some of its batches");
                    }
                    return Err(error);
                }
                Err(error) => return Err(error),
            }
            warnings.truncate(1);
        }
        Ok(warnings)
    }

    /// Ends the shard. Closing again does nothing.
    pub fn close(&self) -> Result<()> {
        if !self.state.is_published()
            && let Some(writer) = self.state.lock_writer()?.as_mut()
        {
            writer.check_usable()?;
            writer.close_shard(self.appender_id)?;
        }
        Ok(())
    }
}

impl Drop for BatchAppender {
    fn drop(&mut self) {
        if !self.provisional {
            // A failure poisons the writer, so `finish` reports it.
            let _ = self.close();
        } else if let Ok(mut slot) = self.state.lock_writer()
            && let Some(writer) = slot.as_mut()
        {
            writer.abandon_shard(self.appender_id);
        }
    }
}
