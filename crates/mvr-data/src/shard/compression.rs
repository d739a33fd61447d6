//! The codecs that a shard may use.

use strum::EnumString;

use crate::error::Error;
use crate::text::quoted;

/// How a shard's buffers are compressed. Only plain shards are read without a copy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_compression)]
pub enum Compression {
    /// No compression.
    #[default]
    None,
    /// LZ4 frames.
    Lz4,
    /// Zstandard.
    Zstd,
}

fn unknown_compression(name: &str) -> Error {
    Error::invalid(format!("unknown compression {}; use none, lz4 or zstd", quoted(name)))
}
