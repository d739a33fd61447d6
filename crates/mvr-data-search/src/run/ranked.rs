//! A run, checked and ranked.

use std::collections::HashSet;
use std::sync::Arc;

use mvr_data::index::KeyIndex;
use mvr_data::text::quoted;
use mvr_data::{Error, Result, RuleCode};
use strum::{EnumString, IntoStaticStr};

use super::results::{Ranking, Results};

/// What a search's run holds, if that is not simply the best k of all objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Coverage {
    /// Every object, since the package has fewer than k.
    All,
    /// The best of each query's candidates. These are not its true neighbours.
    Reranked,
    /// The best that a search through the index of vectors has found. It may lack some true neighbours.
    Approximate,
    /// The best of some listed objects.
    Restricted,
    /// Both approximate and restricted.
    ApproximateRestricted,
}

/// What a run's file has given for each result, from which its score was made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RunValues {
    /// The score itself.
    #[default]
    Scores,
    /// A distance. The score is minus that.
    Distances,
    /// A rank. The score is minus that.
    Ranks,
    /// Nothing but its place in a list.
    Order,
}

/// Each query's results, best first. No query lists an object twice, and no score is NaN.
///
/// A [`RunBuilder`](super::RunBuilder) makes one. Clones are cheap.
#[derive(Debug, Clone, Default)]
pub struct Run {
    /// Numbered in the order of their first rows.
    pub(super) query_ids: Arc<KeyIndex>,
    /// Each query's results, or `None` if the query has been left out.
    pub(super) results: Vec<Option<Arc<Results>>>,
    /// Which objects the search that made the run scored and listed.
    pub coverage: Option<Coverage>,
    /// The record, as JSON, of the package and settings of the search that made the run.
    pub origin: Option<String>,
    /// What the scores were made from.
    pub values: RunValues,
}

impl Run {
    /// `results` are ranked, and go by the numbers of `query_ids`. A query that has none is left out.
    pub(super) fn new(query_ids: KeyIndex, results: Vec<Results>) -> Self {
        let results = results.into_iter().map(|results| (!results.view().scores.is_empty()).then(|| results.into()));
        Self { query_ids: query_ids.into(), results: results.collect(), ..Self::default() }
    }

    /// The run of these queries and their ranked results. A query that has none is left out.
    pub(crate) fn of_results(query_ids: &[&str], results: Vec<Results>) -> Result<Self> {
        let mut numbered = KeyIndex::default();
        for id in query_ids {
            if numbered.insert(id.as_bytes())?.is_some() {
                return Err(Error::broken(RuleCode::IdDuplicate, format!("query repeats the ID {}", quoted(id))));
            }
        }
        Ok(Self::new(numbered, results))
    }

    /// The number of results, over all queries.
    pub fn num_rows(&self) -> usize {
        self.results.iter().flatten().map(|results| results.view().scores.len()).sum()
    }

    /// Each query's ID and results, in the order in which the queries first came.
    pub fn rankings(&self) -> impl Iterator<Item = (&str, Ranking<'_>)> {
        (0..self.results.len()).filter_map(|query| Some((self.query_ids.text(query), self.ranking_at(query)?)))
    }

    /// A query's results, if the run has the query.
    pub fn ranking(&self, query_id: &str) -> Option<Ranking<'_>> {
        self.ranking_at(self.query_ids.find(query_id.as_bytes())?)
    }

    /// A query's results, of which there are none if the run lacks the query.
    pub fn ranking_or_empty(&self, query_id: &str) -> Ranking<'_> {
        self.ranking(query_id).unwrap_or_default()
    }

    fn ranking_at(&self, query: usize) -> Option<Ranking<'_>> {
        self.results[query].as_deref().map(Results::view)
    }

    /// The ID of each result of each query.
    pub fn object_ids(&self) -> impl Iterator<Item = &str> {
        self.results.iter().flatten().flat_map(|results| results.view().ids())
    }

    /// The IDs that any query lists, each once.
    pub fn distinct_objects(&self) -> Result<KeyIndex> {
        let mut distinct = KeyIndex::default();
        self.object_ids().try_for_each(|id| distinct.insert(id.as_bytes()).map(drop))?;
        Ok(distinct)
    }

    /// The IDs among `ids` that are in any query's results.
    pub(crate) fn listed_among<'a>(&self, ids: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
        let mut unseen: hashbrown::HashSet<_> = ids.collect();
        self.object_ids().filter_map(|id| unseen.take(id)).collect()
    }

    /// The run with only some of its queries.
    pub(crate) fn with_queries(&self, keep: impl Fn(&str) -> bool) -> Self {
        let kept = |query: usize| self.results[query].clone().filter(|_| keep(self.query_ids.text(query)));
        Self { results: (0..self.results.len()).map(kept).collect(), ..self.clone() }
    }

    /// A run of passages as one of their documents, each with its best passage's score (MaxP).
    ///
    /// A passage's ID is its document's, the separator, and anything without one. `None` if no ID has the separator.
    pub fn by_document(&self, separator: &str) -> Option<Self> {
        self.object_ids().find(|id| id.contains(separator))?;
        let documents = |query: usize| {
            let mut seen = hashbrown::HashSet::new();
            let of_documents = self
                .ranking_at(query)?
                .results()
                .map(|(score, id)| (score, id.rsplit_once(separator).map_or(id, |(document, _)| document)));
            // Ties go by the documents' IDs now.
            Some(Arc::new(of_documents.filter(|(_, document)| seen.insert(*document)).collect::<Results>().ranked()))
        };
        Some(Self { results: (0..self.results.len()).map(documents).collect(), origin: None, ..self.clone() })
    }

    /// The run without the results that have their query's own ID. A query that has no other stays, with no result.
    pub(crate) fn without_self_matches(&self) -> Self {
        let others = |query: usize| {
            let (own, ranking) = (self.query_ids.text(query), self.ranking_at(query)?);
            if ranking.ids().all(|id| id != own) {
                return self.results[query].clone();
            }
            Some(Arc::new(ranking.results().filter(|(_, id)| *id != own).collect()))
        };
        Self { results: (0..self.results.len()).map(others).collect(), ..self.clone() }
    }
}

impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        (self.coverage, &self.origin) == (other.coverage, &other.origin) && self.rankings().eq(other.rankings())
    }
}
