//! The side tables that this release knows.

use super::SideTable;

/// Every side table.
pub const ALL: &[&SideTable] = &[
    &super::index::INDEX,
    &super::vector_index::VECTOR_INDEX,
    &super::tokens::TOKENS,
    &super::codebook::CODEBOOK,
    &super::standalone::SET_ASIDE_JUDGMENTS,
    &super::standalone::PAYLOAD_PACKS,
];
