//! Reads the shards of a folder for validation, which goes on after each fault.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::Findings;
use crate::error::{Result, RuleCode};
use crate::read::list_shards;
use crate::shard::Shard;
use crate::storage::PackageFiles;

/// Calls `visit` with each batch that decodes, and records each fault. Returns true if every row was read.
pub(super) fn visit_shards(
    files: &PackageFiles,
    folder: &str,
    schema: &SchemaRef,
    findings: &mut Findings,
    mut visit: impl FnMut(&RecordBatch, &mut Findings) -> Result<()>,
) -> Result<bool> {
    let listing = list_shards(files, folder)?;
    // A stray file hides no rows, unless it is a misnamed shard.
    let mut fully_read = listing.faults.iter().all(|fault| {
        fault.code() == Some(RuleCode::ShardName) && !fault.path().is_some_and(|path| path.ends_with(".arrow"))
    });
    for fault in listing.faults {
        findings.add_error(files, fault)?;
    }
    for (position, shard) in listing.shards.iter().enumerate() {
        files.read_ahead(&mut listing.shards[position..].iter().map(String::as_str));
        fully_read &= visit_shard(files, shard, schema, findings, &mut visit)?;
    }
    Ok(fully_read)
}

/// Calls `visit` with each batch of one file that decodes. Returns true if every row was read.
pub(super) fn visit_shard(
    files: &PackageFiles,
    path: &str,
    schema: &SchemaRef,
    findings: &mut Findings,
    visit: &mut impl FnMut(&RecordBatch, &mut Findings) -> Result<()>,
) -> Result<bool> {
    let Some(shard) = findings.recover(files, Shard::open(files, path, schema))? else { return Ok(false) };
    findings.set_path(path);
    let mut fully_read = true;
    for batch in shard.batches() {
        match findings.recover(files, batch)? {
            Some(batch) => visit(&batch, findings)?,
            None => fully_read = false,
        }
    }
    Ok(fully_read)
}
