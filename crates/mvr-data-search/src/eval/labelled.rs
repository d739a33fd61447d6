//! A query's judgments, and its ranking with each object replaced by its label.

use mvr_data::index::KeyIndex;
use mvr_data::{Labels, Result};

use crate::run::Ranking;

/// One query's judgments.
#[derive(Debug)]
pub(super) struct QueryLabels {
    /// Each object's number among all judged objects, ascending, and its label.
    by_object: Box<[(u32, i16)]>,
    /// The labels, highest first: the ideal ranking.
    ideal: Box<[Option<i16>]>,
}

impl QueryLabels {
    /// Adds the objects to `judged`, which numbers them.
    pub(super) fn new(labels: &Labels, judged: &mut KeyIndex) -> Result<Self> {
        let numbered = labels.iter().map(|(id, label)| Ok((judged.intern(id.as_bytes())? as u32, label)));
        let mut by_object: Box<[_]> = numbered.collect::<Result<_>>()?;
        by_object.sort_unstable();
        let mut ideal: Box<[_]> = labels.values().copied().map(Some).collect();
        ideal.sort_unstable_by(|left, right| right.cmp(left));
        Ok(Self { by_object, ideal })
    }
}

/// One query's ranking, with each object replaced by its label.
pub(super) struct LabelledRanking<'a> {
    /// In rank order. `None` for an object that is unjudged.
    pub(super) labels: Vec<Option<i16>>,
    scores: &'a [f64],
    pub(super) ideal: &'a [Option<i16>],
    pub(super) min_relevance: i16,
    /// How many objects with a label above 0 are in the ranking, and the numbers of those that are not.
    pub(super) positive_hits: usize,
    pub(super) missed: Vec<usize>,
}

impl<'a> LabelledRanking<'a> {
    pub(super) fn new(of_query: &'a QueryLabels, judged: &KeyIndex, hits: Ranking<'a>, min_relevance: i16) -> Self {
        let QueryLabels { by_object, ideal } = of_query;
        let mut is_missed = Vec::from_iter(by_object.iter().map(|(_, label)| *label > 0));
        let mut positive_hits = 0;
        let label_of = |id: &str| {
            let object = judged.find(id.as_bytes())? as u32;
            let at = by_object.binary_search_by_key(&object, |(number, _)| *number).ok()?;
            positive_hits += usize::from(std::mem::take(&mut is_missed[at]));
            Some(by_object[at].1)
        };
        let labels = hits.ids().map(label_of).collect();
        let missed = by_object.iter().zip(is_missed).filter(|(_, is_missed)| *is_missed);
        let missed = missed.map(|((object, _), _)| *object as usize).collect();
        Self { labels, scores: hits.scores, ideal, min_relevance, positive_hits, missed }
    }

    /// The first labels if ties go by ID ascending, and not descending.
    pub(super) fn top_with_ties_reversed(&self, depth: usize) -> Vec<Option<i16>> {
        let mut rest = &self.labels[..];
        let ties = self.scores.chunk_by(|left, right| left == right).filter_map(|tied| rest.split_off(..tied.len()));
        ties.flat_map(|tied| tied.iter().rev().copied()).take(depth).collect()
    }
}

/// The ranks, from 1, of the relevant ones among `labels`.
pub(super) fn relevant_ranks(labels: &[Option<i16>], min_relevance: i16) -> impl Iterator<Item = f64> {
    let is_relevant = move |label: &Option<i16>| usable(label).is_some_and(|label| label >= min_relevance);
    labels.iter().zip(1u64..).filter(move |(label, _)| is_relevant(label)).map(|(_, rank)| rank as f64)
}

/// A label, unless it is negative, which trec_eval takes for unjudged.
pub(super) fn usable(label: &Option<i16>) -> Option<i16> {
    label.filter(|label| *label >= 0)
}
