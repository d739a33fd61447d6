//! Copies that cost what has changed: each shard that stays as it is goes into the new package byte for byte.

mod copier;
mod packs;
mod report;
mod sizes;
#[cfg(test)]
mod tests;

pub(super) use copier::Copier;
pub(super) use report::{note_on_compression, publish_update};
pub(super) use sizes::{Piece, ShardSize, Sizing, compression_of};
