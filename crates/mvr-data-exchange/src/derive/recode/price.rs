//! What a conversion costs in search results. The old and the new vectors are both searched as they pass by, so
//! neither package is read again, and a sample is compared with the same sample.

use std::path::Path;

use mvr_data::{Allow, Result};
use mvr_data_search::{EvalOptions, Metric, StreamSearch, evaluate_exact};
use serde::Serialize;

use super::change::Change;
use super::chunk::Chunk;

const MOST_QUERIES: usize = 100;
const DEPTH: usize = 10;

/// How much of the source's exact top 10 a converted package gives.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Top10Kept {
    /// The mean share, to four places.
    pub share: f64,
    /// The number of queries that it was measured with.
    pub queries: usize,
}

/// A search of the old vectors with the old queries, and one of the new with the new.
pub(super) struct Price {
    before: StreamSearch,
    after: StreamSearch,
}

impl Price {
    /// `None` if the package's scoring names no metric.
    pub(super) fn new(scoring: &str, base: &Change) -> Result<Option<Self>> {
        let Ok(metric) = Metric::of_scoring(scoring).or_else(|_| scoring.parse()) else { return Ok(None) };
        Ok(Some(Self {
            // Deeper, so that an object which ties with the last of the top counts as kept.
            before: StreamSearch::new(metric, &base.source.encoding, &base.source.codec, 2 * DEPTH)?,
            after: StreamSearch::new(metric, &base.encoding, &base.codec, DEPTH)?,
        }))
    }

    /// Takes queries until there are enough.
    pub(super) fn add_queries(&mut self, change: &Change, chunks: &[(Chunk, Chunk)]) -> Result<()> {
        let mut scratch = Vec::new();
        let queries = chunks.iter().flat_map(|(before, after)| before.objects().zip(after.objects()));
        for ((_, old), (_, new)) in queries.take(MOST_QUERIES - self.before.query_count()) {
            self.before.add_query(change.source.codec.decode(old, &mut scratch)?)?;
            self.after.add_query(change.codec.decode(new, &mut scratch)?)?;
        }
        Ok(())
    }

    /// Searches objects of the package at `source`.
    pub(super) fn add_objects(&self, chunks: &[(Chunk, Chunk)], source: &Path) -> Result<()> {
        self.before.offer(chunks.iter().flat_map(|(before, _)| before.objects()), source)?;
        self.after.offer(chunks.iter().flat_map(|(_, after)| after.objects()), source)
    }

    /// `None` if there was no query or no object.
    pub(super) fn finish(self) -> Result<Option<Top10Kept>> {
        let (exact, found) = (self.before.finish()?, self.after.finish()?);
        if exact.num_rows() == 0 {
            return Ok(None);
        }
        let mut options = EvalOptions::default();
        // A package of fewer than ten objects gives a shallow run, which is right.
        options.allow = Allow::DEFERRED;
        let recall = evaluate_exact(&exact, &found, &options)?;
        let rounded = |share: &f64| Top10Kept { share: (share * 1e4).round() / 1e4, queries: recall.queries };
        Ok(recall.measures.values().next().map(rounded))
    }
}
