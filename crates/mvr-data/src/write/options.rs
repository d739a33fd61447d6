//! Choices about what is written.

use crate::error::{Allow, Doubt};
use crate::options;
use crate::shard::Compression;

options! {
    /// How a package is written.
    #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
    pub struct WriterOptions {
        /// none, lz4 or zstd. Compressed data is smaller, but must be copied when it is read.
        #[option(value_name = "C", heading = "Storage")]
        pub compression: Compression = Compression::None,
        /// The size, before compression, of each Arrow file (shard) that a table is split into.
        #[option(name = "shard_size", value_name = "BYTES", heading = "Storage")]
        pub shard_bytes: u64 = 64 << 20,
        /// Store a Raw package's texts and media in a few large files, instead of one file each.
        #[option(heading = "Storage")]
        pub pack_payloads: bool,
        /// The doubts in spite of which the package is written, whether the writer raises them or the job that feeds
        /// it.
        pub allow: Allow,
    }
    rust_only {
        /// Whether the rules for rows and between tables are checked. Schemas and layout always are. True by default.
        pub validate: bool = true,
    }
}

impl WriterOptions {
    /// Sets [`Self::compression`].
    pub fn with_compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// Sets [`Self::shard_bytes`].
    pub fn with_shard_bytes(self, shard_bytes: u64) -> Self {
        Self { shard_bytes, ..self }
    }

    /// Sets [`Self::validate`].
    pub fn with_validate(self, validate: bool) -> Self {
        Self { validate, ..self }
    }

    /// Sets [`Self::pack_payloads`].
    pub fn with_pack_payloads(self, pack_payloads: bool) -> Self {
        Self { pack_payloads, ..self }
    }

    /// Sets [`Self::allow`].
    pub fn with_allow(self, allow: Allow) -> Self {
        Self { allow, ..self }
    }

    /// Adds a doubt to [`Self::allow`].
    pub fn allowing(self, doubt: Doubt) -> Self {
        self.with_allow(self.allow.with(doubt))
    }

    /// The size at which rows become a batch. A lookup decompresses a whole one, so compressed batches are small.
    pub(super) fn batch_bytes(&self) -> usize {
        self.shard_bytes.min(if self.compression == Compression::None { 4 << 20 } else { 256 << 10 }) as usize
    }
}

/// Where appended judgments belong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct JudgmentOptions<'a> {
    /// `test` by default.
    pub split_type: &'a str,
    /// Who or what judged. `unspecified` by default.
    pub judgment_source: &'a str,
    /// The round or pool of judging. `default` by default.
    pub pool_id: &'a str,
}

impl Default for JudgmentOptions<'_> {
    fn default() -> Self {
        Self { split_type: "test", judgment_source: "unspecified", pool_id: "default" }
    }
}
