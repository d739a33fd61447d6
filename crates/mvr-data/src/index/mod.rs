//! Exact in-memory indexes: from an ID or a payload's digest to its row number.

mod digests;
mod keys;

pub(crate) use digests::DigestIndex;
pub use keys::KeyIndex;
