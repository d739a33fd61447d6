//! The names under which broken rules are reported.

use serde::Serialize;

/// Whether an issue makes a package invalid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The package is invalid.
    Error,
    /// The package is valid, but may not be what its author meant.
    Warning,
}

/// A rule of the format. It displays as the code in the specification, such as `id-duplicate`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum RuleCode {
    /// There is no `manifest.json`.
    ManifestMissing,
    /// The manifest is not JSON, or one of its keys is wrong.
    ManifestInvalid,
    /// The package is of a later major version of the format.
    FormatUnsupported,
    /// A table's folder holds something that is not a shard.
    ShardName,
    /// Shard indices skip a number.
    ShardGap,
    /// A shard is not a valid Arrow IPC file.
    ShardCorrupt,
    /// A shard's schema is not its table's.
    SchemaMismatch,
    /// A symbolic link stands where the package's own data must.
    LinkUnsafe,
    /// A file name is not UTF-8, holds a backslash or a control character, or could lead out of the package on Windows.
    FileName,
    /// A shard that `checksums.sha256` lists is absent.
    FileMissing,
    /// An ID is empty.
    IdEmpty,
    /// An ID occurs twice in its table.
    IdDuplicate,
    /// Two packages that should describe one collection have different IDs.
    IdsDiffer,
    /// An Embedded object has no vector.
    VectorsEmpty,
    /// A value is NaN or infinite.
    VectorsNotFinite,
    /// A Raw object has no component.
    ComponentsEmpty,
    /// A component ID occurs twice in its object.
    ComponentDuplicate,
    /// A component's ID or modality is empty, or its media type is not a MIME type.
    ComponentInvalid,
    /// A payload URI is not of the form `assets/sha256/<2>/<64>`.
    PayloadUri,
    /// A payload is not in the package.
    PayloadMissing,
    /// A payload's SHA-256 is not the one in its URI.
    PayloadDigest,
    /// A judgment names a query that is not in `query`.
    JudgmentUnknownQuery,
    /// A judgment names an object that is not in `base`.
    JudgmentUnknownObject,
    /// A label is below zero.
    RelevanceNegative,
    /// A judgment's split, source or pool is empty.
    JudgmentFieldEmpty,
    /// A pair is judged twice in one split and pool.
    JudgmentDuplicate,
    /// There is no checksum file.
    ChecksumMissing,
    /// A checksum file is malformed.
    ChecksumInvalid,
    /// The files are not the ones that were sealed.
    ChecksumMismatch,
    /// Warning: a query has no judgment.
    QueryUnjudged,
    /// Warning: a vector is all zeros, which is usually padding and changes MaxSim.
    VectorsZero,
    /// Warning: some published judgments break the row rules and are kept apart.
    JudgmentsSetAside,
    /// Warning: a symbolic link is in the package, and no checksum covers it.
    LinkIgnored,
    /// Warning: a copy has files that the Hub, git or a Mac added. They do not belong to the package.
    FilesUnlisted,
    /// Warning: the index describes other shards than the package has, so it is not used.
    IndexStale,
    /// The index disagrees with the shards that it describes.
    IndexInvalid,
    /// Warning: the tokens describe other shards than the package has, so they are not used.
    TokensStale,
    /// An object's tokens do not fit its vectors, or a span or box is malformed.
    TokensInvalid,
    /// Two packages that should describe one collection have different judgments.
    JudgmentsDiffer,
    /// Two packages that should describe one collection have, or were made from, different content.
    SourceDiffers,
}

impl RuleCode {
    /// Whether breaking this rule makes a package invalid.
    pub fn severity(self) -> Severity {
        match self {
            Self::QueryUnjudged
            | Self::VectorsZero
            | Self::JudgmentsSetAside
            | Self::LinkIgnored
            | Self::FilesUnlisted
            | Self::IndexStale
            | Self::TokensStale => Severity::Warning,
            _ => Severity::Error,
        }
    }
}
