//! How a run is read.

use mvr_data::Allow;

/// How a run is read, where its own form does not say it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Each column's role, in order: `query`, `object`, `rank`, `score`, `distance` (lower is better), or `-` to skip
    /// it. For example `query,object,distance`. A header is skipped.
    pub columns: Option<String>,
    /// The split to take from a file that holds several, as MTEB's may.
    pub split: Option<String>,
    /// Only the pairs matter, as for candidates. A run without scores, distances or ranks is then taken, and scores 0.
    pub is_unordered: bool,
    /// The doubts in spite of which the run is read.
    pub allow: Allow,
}
