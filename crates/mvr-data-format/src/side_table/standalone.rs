//! The side tables that hold rows of their own, and describe no shard.

use super::definition::{Files, SideTable};
use crate::error::RuleCode;
use crate::names::{PACKS, SET_ASIDE};

/// Judgments that break the rules of `ground_truth`, and are kept as they came.
pub const SET_ASIDE_JUDGMENTS: SideTable = standalone("set-aside judgments", SET_ASIDE);

/// Payloads in a few Arrow files, in place of a file each.
pub const PAYLOAD_PACKS: SideTable = standalone("packs", PACKS);

const fn standalone(name: &'static str, path: &'static str) -> SideTable {
    SideTable {
        name,
        version: 1,
        files: Files::Standalone(path),
        built_by: None,
        stale: None,
        invalid: RuleCode::ShardCorrupt,
    }
}
