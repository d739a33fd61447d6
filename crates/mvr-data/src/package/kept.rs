//! A new package that keeps the unchanged files of an earlier one. They are cloned or linked where that is possible.

use super::{DataTable, DatasetPackage};
use crate::error::Result;
use crate::format::names::Digest;
use crate::write::EarlierPackage;

impl DataTable {
    /// Appends one of the shards that `source` has in this table, which must have the same encoding there.
    pub fn keep_shard(&self, source: &EarlierPackage, shard: &str, with_tokens: bool) -> Result<()> {
        self.state.write(|writer| writer.keep_shard(source, self.role, shard, with_tokens))
    }

    /// Ends the shard that is being filled. With `as_one`, the rows until the next call make one shard, however large.
    pub fn start_shard(&self, as_one: bool) -> Result<()> {
        self.state.write(|writer| writer.start_shard(self.role, as_one))
    }
}

impl DatasetPackage {
    /// Takes one of the packs of payloads of `source`. Call it before any payload is added in another way.
    pub fn keep_pack(&self, source: &EarlierPackage, pack: &str) -> Result<()> {
        self.0.write(|writer| writer.keep_pack(source, pack))
    }

    /// Takes a payload, if `source` has it as a local file of its own and it would get one here too.
    pub fn keep_loose_payload(&self, source: &EarlierPackage, digest: &Digest) -> Result<()> {
        self.0.write(|writer| writer.keep_loose_payload(source, digest))
    }

    /// Gives the package the indexes that `source` has. Call it after the last object has been added.
    ///
    /// `has_lost_objects` says whether any object of `source` was dropped or replaced, and so must leave no trace.
    pub fn keep_indexes(&self, source: &EarlierPackage, has_lost_objects: bool) -> Result<()> {
        self.0.write(|writer| writer.keep_indexes(source, has_lost_objects))
    }
}
