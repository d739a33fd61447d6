//! Writes a file of tokens beside each shard whose objects have them.

use arrow_array::RecordBatch;

use super::folder::{OpenShard, ShardFolder};
use super::sealer::Sealer;
use super::side_tables::SideFiles;
use crate::error::Result;
use crate::format::Tokens;
use crate::format::side_table::tokens::TOKENS;
use crate::format::side_table::tokens::packed::{self, PackedRows};
use crate::limits::BATCH_BYTES;

/// The bound at which tokens become a batch: about 200,000 of them. A batch has its own vocabulary, so a larger one
/// is smaller for each token, but a lookup decompresses all of it.
const FULL_BATCH_BYTES: u64 = 6 << 20;

/// Batches wait for their vectors, which decide their file. Only beside tiny vectors do this many gather.
const MOST_WAITING_BATCHES: usize = 4;

/// The tokens of one table.
#[derive(Default)]
pub(super) struct TokenStore {
    /// Set once an object has had tokens. Each later one gets a row, so that a file's rows are those of its shard.
    full_batch_bytes: Option<usize>,
    /// The batch that is being filled, and the most bytes that it may have.
    rows: PackedRows,
    row_bytes: usize,
    waiting: Vec<RecordBatch>,
    /// The file of the shard that is being filled.
    file: Option<OpenShard>,
}

impl TokenStore {
    pub(super) fn is_started(&self) -> bool {
        self.full_batch_bytes.is_some()
    }

    /// Whether the table's rows should be written, so that their tokens can be.
    pub(super) fn is_full(&self) -> bool {
        self.waiting.len() >= MOST_WAITING_BATCHES
    }

    pub(super) fn push(&mut self, id: &str, tokens: Tokens) -> Result<()> {
        let full_bytes = match self.full_batch_bytes {
            Some(bytes) => bytes,
            None => *self.full_batch_bytes.insert(FULL_BATCH_BYTES.min(BATCH_BYTES.value()?) as usize),
        };
        // Within readers' limit, since a batch past it would be cut.
        let bytes = PackedRows::most_bytes(id, &tokens);
        if self.row_bytes + bytes > full_bytes {
            self.end_batch()?;
        }
        self.row_bytes += bytes;
        self.rows.push(id, tokens);
        Ok(())
    }

    fn end_batch(&mut self) -> Result<()> {
        if std::mem::take(&mut self.row_bytes) > 0 {
            self.waiting.push(std::mem::take(&mut self.rows).into_batch()?);
        }
        Ok(())
    }

    /// Writes the full batches, after the table's last shard has got their rows. Their file ends when that shard has.
    pub(super) fn flush(&mut self, table: &ShardFolder, side_files: &mut SideFiles, sealer: &mut Sealer) -> Result<()> {
        if !table.is_filling() {
            self.end_batch()?;
        }
        for batch in std::mem::take(&mut self.waiting) {
            let mut file = match self.file.take() {
                Some(file) => file,
                None => side_files.create_section(&TOKENS, table.last_shard(), &packed::schema())?,
            };
            file.write(&batch, batch.get_array_memory_size())?;
            self.file = Some(file);
        }
        self.file.take_if(|_| !table.is_filling()).map_or(Ok(()), |file| file.close(None, sealer))
    }
}
