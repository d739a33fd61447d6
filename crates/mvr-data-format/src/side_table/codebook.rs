//! The codebooks of quantised tables. Each is one batch, whose schema its encoding decides.

use super::definition::{Files, OBJECT_FOLDERS, SideTable};
use crate::TableRole;
use crate::error::RuleCode;

const KIND: &str = "codebook";

/// The codebooks. A shard that its table's codebook does not describe cannot be decoded.
pub const CODEBOOK: SideTable = SideTable {
    name: "codebook",
    version: 1,
    files: Files::PerTable { folders: OBJECT_FOLDERS, kinds: &[KIND] },
    built_by: None,
    stale: None,
    invalid: RuleCode::ShardCorrupt,
};

/// The name of a table's codebook in an export of its codes, beside the manifest.
pub fn exported_codebook_file(role: TableRole) -> String {
    format!("{role}_{KIND}.arrow")
}

/// The path of a table's codebook.
pub fn codebook_file(role: TableRole) -> String {
    CODEBOOK.table_file(role.name(), KIND)
}
