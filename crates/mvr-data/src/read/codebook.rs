//! A table's codec, with the codebook that its encoding may need.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::shard_lists::ShardLists;
use crate::error::{Error, InFile, Result, RuleCode};
use crate::format::names::is_within;
use crate::format::side_table::Inventory;
use crate::format::side_table::codebook::{CODEBOOK, codebook_file};
use crate::format::{Codec, Contents, TableRole};
use crate::shard::Shard;
use crate::storage::PackageFiles;

pub(super) fn load_codec(lists: &ShardLists, contents: &Contents, role: TableRole) -> Result<Codec> {
    let Some(encoding) = contents.encoding(role).in_file(lists.files.root())? else { return Ok(Codec::default()) };
    let codebook = encoding.codebook_schema().map(|schema| read_codebook(lists, contents, role, schema));
    let path = lists.files.full_name(&codebook_file(role));
    Codec::new(encoding, codebook.transpose().in_file(&path)?).in_file(&path)
}

fn read_codebook(lists: &ShardLists, contents: &Contents, role: TableRole, schema: &SchemaRef) -> Result<RecordBatch> {
    let path = codebook_file(role);
    if !lists.files.has_file(&path)? {
        let message = format!("is absent, but {role} cannot be decoded without it");
        return Err(Error::broken(RuleCode::FileMissing, message));
    }
    let parts = contents.side_table(&CODEBOOK)?;
    let is_foreign = |shard: &&String| is_within(shard, role.name()) && parts.section_of(shard).is_none();
    if let Some(shard) = lists.listed()?.keys().find(is_foreign) {
        return Err(Error::broken(CODEBOOK.invalid, format!("was not made for {shard}, so that cannot be decoded")));
    }
    read_codebook_file(&lists.files, &path, schema)
}

/// Reads a file that holds a codebook with this schema.
pub fn read_codebook_file(files: &PackageFiles, path: &str, schema: &SchemaRef) -> Result<RecordBatch> {
    let batch = Shard::open(files, path, schema)?.only_batch()?;
    batch.ok_or_else(|| Error::broken(CODEBOOK.invalid, "must hold exactly one batch"))
}
