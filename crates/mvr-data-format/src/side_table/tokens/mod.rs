//! The stored tokens, in `extras/tokens`. docs/format.md specifies the files.

mod halves;
pub mod lists;
pub mod packed;

use arrow_array::RecordBatch;

use super::definition::{Files, SideTable};
use crate::Tokens;
use crate::error::{Note, Result, RuleCode};

/// What each vector stands for. A shard without a section has no tokens.
pub const TOKENS: SideTable = SideTable {
    name: "tokens",
    version: 2,
    files: Files::PerShard {
        schemas: &[packed::schema, lists::schema],
        check_row: |batch, row, vectors| checked_tokens_at(batch, row, vectors).map(drop),
    },
    built_by: None,
    stale: Some((Note::TokensStale, RuleCode::TokensStale)),
    invalid: RuleCode::TokensInvalid,
};

/// The tokens in one row of a batch of either layout, checked for an object of this many vectors.
pub fn checked_tokens_at(batch: &RecordBatch, row: usize, vectors: usize) -> Result<Tokens> {
    let tokens = if packed::is_packed(batch) { packed::tokens_at(batch, row)? } else { lists::tokens_at(batch, row) };
    tokens.check(vectors)?;
    Ok(tokens)
}
