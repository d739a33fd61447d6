//! Choices about what is written.

use crate::error::{Allow, Doubt};
use crate::shard::Compression;

/// How a package is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct WriterOptions {
    /// None by default.
    pub compression: Compression,
    /// The size, before compression, at which the `append_*` calls start another shard. 64 MiB by default.
    pub shard_bytes: u64,
    /// Whether the rules for rows and between tables are checked. Schemas and layout always are. True by default.
    pub validate: bool,
    /// Whether payloads go into a few packs instead of a file each. Other implementations cannot read packs.
    pub pack_payloads: bool,
    /// The doubts in spite of which the package is written, whether the writer raises them or the job that feeds it.
    pub allow: Allow,
}

impl Default for WriterOptions {
    fn default() -> Self {
        Self {
            compression: Compression::None,
            shard_bytes: 64 << 20,
            validate: true,
            pack_payloads: false,
            allow: Allow::default(),
        }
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

    /// These options, with one more doubt allowed.
    pub fn allowing(self, doubt: Doubt) -> Self {
        self.with_allow(self.allow.with(doubt))
    }

    /// The size at which rows become a batch: small enough to decompress for one lookup.
    pub(super) fn batch_bytes(&self) -> usize {
        self.shard_bytes.min(4 << 20) as usize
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
