//! The query-object pairs to rerank. They are indexed by object, so that the package is still read in order.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use mvr_data::index::KeyIndex;
use mvr_data::text::{counted, quoted};
use mvr_data::{Result, progress};

use crate::run::Run;

pub(super) struct Candidates {
    /// The objects that any query lists.
    pub(super) ids: KeyIndex,
    /// The query of each pair. The pairs go by object, and then by query.
    queries: Vec<u32>,
    /// Where each object's pairs start, and where the last one's end.
    starts: Vec<usize>,
    /// Each query's number of pairs.
    counts: Vec<usize>,
    /// Whether the package has each object.
    is_found: Vec<AtomicBool>,
}

impl Candidates {
    pub(super) fn new<'a>(query_ids: impl Iterator<Item = &'a str>, run: &Run) -> Result<Self> {
        let (mut ids, mut objects, mut counts) = (KeyIndex::default(), Vec::with_capacity(run.num_rows()), Vec::new());
        for ranking in query_ids.map(|query| run.ranking_or_empty(query)) {
            progress::check_cancelled()?;
            counts.push(ranking.scores.len());
            for id in ranking.ids() {
                objects.push(ids.intern(id.as_bytes())? as u32);
            }
        }
        // A counting sort, which fills each object's pairs from their end.
        let mut starts = vec![0; ids.next_number() + 1];
        objects.iter().for_each(|&object| starts[object as usize] += 1);
        (1..starts.len()).for_each(|object| starts[object] += starts[object - 1]);
        let mut queries = vec![0; objects.len()];
        for (query, &count) in counts.iter().enumerate().rev() {
            for object in objects.drain(objects.len() - count..) {
                starts[object as usize] -= 1;
                queries[starts[object as usize]] = query as u32;
            }
        }
        let is_found = ids.numbers().map(|_| false.into()).collect();
        Ok(Self { ids, queries, starts, counts, is_found })
    }

    pub(super) fn pair_count(&self) -> usize {
        self.queries.len()
    }

    /// The number and the query of each of an object's pairs.
    pub(super) fn pairs_of(&self, object: usize) -> impl Iterator<Item = (usize, usize)> {
        (self.starts[object]..self.starts[object + 1]).map(|pair| (pair, self.queries[pair] as usize))
    }

    pub(super) fn all_ids(&self) -> HashSet<&str> {
        self.ids.numbers().map(|object| self.ids.text(object)).collect()
    }

    /// Records that the package has this object.
    pub(super) fn mark_found(&self, object: usize) {
        self.is_found[object].store(true, Relaxed);
    }

    fn absent(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.is_found.len()).filter(|&object| !self.is_found[object].load(Relaxed))
    }

    /// The number of candidates that the package lacks, with an example.
    pub(super) fn describe_absent(&self, query_ids: &[&str]) -> Option<String> {
        let first = self.absent().min_by_key(|&object| self.ids.key(object))?;
        let (count, (_, query)) = (counted(self.absent().count(), "candidate"), self.pairs_of(first).next()?);
        Some(format!("{count}, such as {} for query {}", quoted(self.ids.text(first)), quoted(query_ids[query])))
    }

    /// For each query, how many of its candidates were scored.
    pub(super) fn count_found(&self, query_ids: &[&str], exclude_self: bool) -> Vec<usize> {
        let mut counts = self.counts.clone();
        self.absent().flat_map(|object| self.pairs_of(object)).for_each(|(_, query)| counts[query] -= 1);
        for (query, id) in query_ids.iter().enumerate().filter(|_| exclude_self) {
            let own = self.ids.find(id.as_bytes()).filter(|&own| self.is_found[own].load(Relaxed));
            counts[query] -= usize::from(own.is_some_and(|own| self.pairs_of(own).any(|(_, other)| other == query)));
        }
        counts
    }

    /// For each of some queries, the score and the object of each of its pairs that has a score.
    pub(super) fn scores_by_query(&self, scores: &PairScores, queries: Range<usize>) -> Vec<Vec<(f64, u32)>> {
        let mut by_query = Vec::from_iter(self.counts[queries.clone()].iter().map(|&count| Vec::with_capacity(count)));
        for object in self.ids.numbers() {
            for (pair, query) in self.pairs_of(object).filter(|(_, query)| queries.contains(query)) {
                by_query[query - queries.start].extend(scores.get(pair).map(|score| (score, object as u32)));
            }
        }
        by_query
    }
}

/// A score for each pair of some [`Candidates`], which any thread may set.
pub(super) struct PairScores(Vec<AtomicU64>);

impl PairScores {
    pub(super) fn new(pairs: usize) -> Self {
        Self((0..pairs).map(|_| f64::NAN.to_bits().into()).collect())
    }

    /// Sets a pair's score, and returns false if it had one.
    pub(super) fn set(&self, pair: usize, score: f64) -> bool {
        f64::from_bits(self.0[pair].swap(score.to_bits(), Relaxed)).is_nan()
    }

    fn get(&self, pair: usize) -> Option<f64> {
        Some(f64::from_bits(self.0[pair].load(Relaxed))).filter(|score| !score.is_nan())
    }
}
