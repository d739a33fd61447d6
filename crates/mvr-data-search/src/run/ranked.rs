//! A run, checked and ranked.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use mvr_data::index::KeyIndex;
use strum::{EnumString, IntoStaticStr};

/// `Less` if the left result ranks higher: by score descending, then by ID descending as bytes, as in trec_eval.
///
/// Scores are never NaN, and 0 equals -0. The IDs are compared only in a tie.
pub(crate) fn rank_order(left_score: f64, right_score: f64, compare_ids: impl FnOnce() -> Ordering) -> Ordering {
    right_score.partial_cmp(&left_score).unwrap_or(Ordering::Equal).then_with(|| compare_ids().reverse())
}

/// What a search's run holds, if that is not simply the best k of all objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Coverage {
    /// Every object, since the package has fewer than k.
    All,
    /// The best of each query's candidates. These are not its true neighbours.
    Reranked,
}

/// Each query's results, best first. No query lists an object twice, and no score is NaN.
///
/// A [`RunBuilder`](super::RunBuilder) makes one. Each ID is stored once, and a result takes 12 bytes. Clones are
/// cheap.
#[derive(Debug, Clone, Default)]
pub struct Run {
    /// Numbered in the order of their first rows.
    pub(super) query_ids: Arc<KeyIndex>,
    pub(super) object_ids: Arc<KeyIndex>,
    /// Each query's rows in the two columns below, or `None` if the query has been left out.
    pub(super) rows: Vec<Option<Range<usize>>>,
    pub(super) objects: Arc<Vec<u32>>,
    pub(super) scores: Arc<Vec<f64>>,
    /// Which objects the search that made the run scored and listed.
    pub coverage: Option<Coverage>,
    /// The record, as JSON, of the package and settings of the search that made the run.
    pub origin: Option<String>,
}

impl Run {
    /// The number of results, over all queries.
    pub fn num_rows(&self) -> usize {
        self.rows.iter().flatten().map(Range::len).sum()
    }

    /// Each query's ID and results, in the order in which the queries first came.
    pub fn rankings(&self) -> impl Iterator<Item = (&str, Ranking<'_>)> {
        (0..self.rows.len()).filter_map(|query| Some((self.query_ids.text(query), self.ranking_at(query)?)))
    }

    /// A query's results, if the run has the query.
    pub fn ranking(&self, query_id: &str) -> Option<Ranking<'_>> {
        self.ranking_at(self.query_ids.find(query_id.as_bytes())?)
    }

    /// A query's results, of which there are none if the run lacks the query.
    pub fn ranking_or_empty(&self, query_id: &str) -> Ranking<'_> {
        self.ranking(query_id).unwrap_or(Ranking { object_ids: &self.object_ids, objects: &[], scores: &[] })
    }

    fn ranking_at(&self, query: usize) -> Option<Ranking<'_>> {
        let rows = self.rows[query].clone()?;
        Some(Ranking { object_ids: &self.object_ids, objects: &self.objects[rows.clone()], scores: &self.scores[rows] })
    }

    /// The IDs of the objects that the run was built with, each with its number in [`Ranking::objects`].
    pub fn object_ids(&self) -> &KeyIndex {
        &self.object_ids
    }

    /// The run with only some of its queries.
    pub(crate) fn with_queries(&self, keep: impl Fn(&str) -> bool) -> Self {
        let kept = |query: usize| self.rows[query].clone().filter(|_| keep(self.query_ids.text(query)));
        Self { rows: (0..self.rows.len()).map(kept).collect(), ..self.clone() }
    }

    /// The run without the results that have their query's own ID. A query that has no other stays, with no result.
    pub(crate) fn without_self_matches(&self) -> Self {
        let (mut objects, mut scores) = (Vec::new(), Vec::new());
        let copy_others = |query: usize| {
            let own = self.object_ids.find(self.query_ids.key(query));
            let start = objects.len();
            for row in self.rows[query].clone()?.filter(|&row| Some(self.objects[row] as usize) != own) {
                objects.push(self.objects[row]);
                scores.push(self.scores[row]);
            }
            Some(start..objects.len())
        };
        let rows = (0..self.rows.len()).map(copy_others).collect();
        Self { rows, objects: objects.into(), scores: scores.into(), ..self.clone() }
    }
}

impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        (self.coverage, &self.origin) == (other.coverage, &other.origin) && self.rankings().eq(other.rankings())
    }
}

/// One query's results, best first.
#[derive(Debug, Clone, Copy)]
pub struct Ranking<'a> {
    object_ids: &'a KeyIndex,
    /// Each result's number among [`Run::object_ids`].
    pub objects: &'a [u32],
    /// Each result's score.
    pub scores: &'a [f64],
}

impl<'a> Ranking<'a> {
    /// Each result's ID.
    pub fn ids(self) -> impl Iterator<Item = &'a str> {
        self.objects.iter().map(move |&object| self.object_ids.text(object as usize))
    }

    /// Each result's score and ID.
    pub fn results(self) -> impl Iterator<Item = (f64, &'a str)> {
        self.scores.iter().copied().zip(self.ids())
    }

    /// The number that an object has in [`Self::objects`], if any query of the run lists it.
    pub(crate) fn number_of(self, object_id: &str) -> Option<u32> {
        self.object_ids.find(object_id.as_bytes()).map(|number| number as u32)
    }
}

impl PartialEq for Ranking<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.results().eq(other.results())
    }
}
