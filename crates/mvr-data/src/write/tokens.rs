//! Writes a file of tokens beside each shard whose objects have them.

use super::folder::{OpenShard, ShardFolder};
use super::sealer::Sealer;
use super::side_tables::SideFiles;
use crate::error::Result;
use crate::format::Tokens;
use crate::format::side_table::tokens::{self, TOKENS, TokenRows};

/// The tokens of one table.
#[derive(Default)]
pub(super) struct TokenStore {
    /// Once an object has had tokens, each later one gets a row, so that a file's rows are those of its shard.
    pub(super) is_started: bool,
    /// The tokens of the rows that the table's batch builder holds.
    pub(super) rows: TokenRows,
    /// The file of the shard that is being filled.
    file: Option<OpenShard>,
}

impl TokenStore {
    pub(super) fn push(&mut self, id: &str, tokens: Tokens) {
        self.is_started = true;
        self.rows.push(id, tokens);
    }

    /// Writes the tokens of the rows that the table's last shard has just got. Their file ends when that shard has.
    pub(super) fn flush(&mut self, table: &ShardFolder, side_files: &mut SideFiles, sealer: &mut Sealer) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        let bytes = rows.bytes;
        if bytes > 0 {
            let mut file = match self.file.take() {
                Some(file) => file,
                None => side_files.create_section(&TOKENS, table.last_shard(), &tokens::schema())?,
            };
            file.write(&rows.into_batch()?, bytes)?;
            self.file = Some(file);
        }
        self.file.take_if(|_| !table.is_filling()).map_or(Ok(()), |file| file.close(None, sealer))
    }
}
