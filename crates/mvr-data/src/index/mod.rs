//! Exact in-memory indexes: from an ID or a payload's digest to its row number, and from a query to its judgments.

mod digests;
mod keys;
mod qrels;

pub(crate) use digests::DigestIndex;
pub use keys::KeyIndex;
pub use qrels::{Labels, Qrels, QrelsBuilder};
