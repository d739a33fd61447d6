//! Whether each side table is current, and true to the shards that it describes.

use super::Findings;
use super::index::check_index;
use super::vector_index::check_vector_index;
use crate::error::{InFile, Result};
use crate::format::TableRole;
use crate::format::rows::{VectorColumn, object_ids};
use crate::format::side_table::{self, SideTable};
use crate::read::DataReader;
use crate::shard::Shard;

/// Checks a package in which nothing else is wrong. Any other fault would show here a second time.
pub(super) fn check_side_tables(reader: &DataReader, detail: bool, findings: &mut Findings) -> Result<()> {
    for table in side_table::ALL {
        if let Some((_, code)) = table.stale
            && let Some(message) = reader.contents().side_table(table)?.describe_stale()
        {
            findings.set_path(&table.description_file());
            findings.add(code, || message.into());
        }
        for role in TableRole::OBJECTS {
            for shard in reader.checked_shards(role)? {
                findings.recover(reader.files(), check_section(reader, table, role, &shard))?;
            }
        }
    }
    for role in TableRole::OBJECTS {
        findings.recover(reader.files(), check_codes(reader, role))?;
    }
    findings.recover(reader.files(), check_vector_index(reader, detail))?;
    if detail { check_index(reader, findings) } else { Ok(()) }
}

/// Reads a shard's section beside its objects, if the side table has a row for each.
fn check_section(reader: &DataReader, table: &SideTable, role: TableRole, shard: &str) -> Result<()> {
    let Some(mut cursor) = reader.open_section(table, shard)? else { return Ok(()) };
    let shard = Shard::open(reader.files(), shard, &reader.manifest().table_schema(role))?;
    for batch in shard.batches() {
        let batch = batch?;
        let vectors = VectorColumn::of(&batch)?;
        for (row, id) in object_ids(&batch).iter().flatten().enumerate() {
            cursor.next_row(id, vectors.matrix(row).rows())?;
        }
    }
    cursor.finish()
}

/// Decodes a table that has a codebook, which finds any code that the codebook lacks.
fn check_codes(reader: &DataReader, role: TableRole) -> Result<()> {
    if !reader.manifest().needs_codebook(role) {
        return Ok(());
    }
    let codec = reader.codec(role)?;
    let mut scratch = Vec::new();
    for shard in reader.shards(role)? {
        let shard = shard?;
        for batch in shard.batches() {
            let batch = batch?;
            let codes = VectorColumn::of(&batch)?;
            for row in 0..batch.num_rows() {
                codec.decode(codes.matrix(row), &mut scratch).in_file(shard.path())?;
            }
        }
    }
    Ok(())
}
