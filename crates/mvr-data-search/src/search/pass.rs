//! Exact scores for the queries of one pass, which go to their top k.

use std::sync::OnceLock;

use mvr_data::text::quoted;
use mvr_data::{Error, Matrix, Result, RuleCode, cpu, progress};
use rayon::prelude::*;

use super::top_k::TopK;
use super::window::{ITEMS_PER_TASK, Object, advance_past, stored_vectors};
use crate::maxsim::{ObjectScratch, Objects, QueryBlock, Real, Space, object_groups, query_blocks};

/// Queries that are searched in one reading of the objects. They are numbered from 0 here.
pub(super) struct Pass<'a, T> {
    pub(super) space: &'a Space,
    /// The shards of `base` that the pass reads.
    pub(super) shards: &'a [String],
    pub(super) queries: &'a [Matrix<'a>],
    pub(super) top_ks: &'a [TopK],
    ids: &'a [&'a str],
    /// All the queries, in blocks, each with the number of its first query. They are made on first use.
    blocks: OnceLock<Vec<(usize, QueryBlock<'a, T>)>>,
    /// Each query as a block of its own, made on first use.
    singles: Vec<OnceLock<QueryBlock<'a, T>>>,
}

/// One thread's room for scoring.
#[derive(Default)]
pub(super) struct Scratch<T> {
    objects: ObjectScratch<T>,
    best: Vec<T>,
    scores: Vec<f64>,
}

impl<'a, T: Real> Pass<'a, T> {
    pub(super) fn new(
        space: &'a Space,
        shards: &'a [String],
        ids: &'a [&'a str],
        queries: &'a [Matrix<'a>],
        top_ks: &'a [TopK],
    ) -> Self {
        let singles = queries.iter().map(|_| OnceLock::new()).collect();
        Self { space, shards, queries, top_ks, ids, blocks: OnceLock::new(), singles }
    }

    fn block_of(&self, queries: &'a [Matrix<'a>]) -> QueryBlock<'a, T> {
        QueryBlock::new(queries, self.space.dimension, self.space.metric, cpu::arch())
    }

    /// Offers every object to every query, on all threads.
    pub(super) fn search_all(&self, objects: &[Object<'_>]) -> Result<()> {
        let blocks = self.blocks.get_or_init(|| {
            let ranges = query_blocks(self.queries).into_iter();
            ranges.map(|range| (range.start, self.block_of(&self.queries[range]))).collect()
        });
        let groups = object_groups::<T>(objects.len(), self.space.dimension, |at| objects[at].stored.rows());
        groups.into_par_iter().with_max_len(ITEMS_PER_TASK).try_for_each_init(Scratch::default, |scratch, group| {
            let group = &objects[group];
            let values = Objects::new(&stored_vectors(group), self.space, &mut scratch.objects)
                .map_err(|(at, error)| group[at].blame(error))?;
            for (first_query, block) in blocks {
                progress::check_cancelled()?;
                block.score(&values, &mut scratch.best, &mut scratch.scores);
                for (scores, query) in scratch.scores.chunks_exact(group.len()).zip(*first_query..) {
                    if let Some(at) = scores.iter().position(|score| !score.is_finite()) {
                        return Err(self.unscorable(&group[at], query));
                    }
                    self.top_ks[query].offer(scores.iter().copied().zip(group.iter().map(|object| object.id)));
                }
            }
            advance_past(group)
        })
    }

    /// One object's scores for some of the queries.
    pub(super) fn score(&self, object: &Object<'_>, queries: &[usize], scratch: &mut Scratch<T>) -> Result<Vec<f64>> {
        let mut scores = Vec::with_capacity(queries.len());
        self.score_each(object, &[], queries.iter().map(|&query| ((), query)), scratch, |(), score| {
            scores.push(score);
            Ok(())
        })?;
        Ok(scores)
    }

    /// Scores one object for some of the queries, each of which comes with a tag. `visit` gets the tag and the score.
    ///
    /// `upcoming` are the stored values of the object that will be scored next, if they are known.
    pub(super) fn score_each<Tag>(
        &self,
        object: &Object<'_>,
        upcoming: &[u8],
        queries: impl Iterator<Item = (Tag, usize)>,
        scratch: &mut Scratch<T>,
        mut visit: impl FnMut(Tag, f64) -> Result<()>,
    ) -> Result<()> {
        let mut queries = queries.peekable();
        if queries.peek().is_none() {
            return Ok(());
        }
        let mut values = Objects::new(std::slice::from_ref(&object.stored), self.space, &mut scratch.objects)
            .map_err(|(_, error)| object.blame(error))?;
        values.upcoming = upcoming;
        while let Some((tag, query)) = queries.next() {
            progress::check_cancelled()?;
            // Thousands of queries do not fit the cache.
            if let Some(next) = queries.peek().and_then(|&(_, next)| self.singles[next].get()) {
                next.prefetch();
            }
            let block = self.singles[query].get_or_init(|| self.block_of(&self.queries[query..=query]));
            block.score(&values, &mut scratch.best, &mut scratch.scores);
            if !scratch.scores[0].is_finite() {
                return Err(self.unscorable(object, query));
            }
            visit(tag, scratch.scores[0])?;
        }
        Ok(())
    }

    /// Offers one object to some of the queries, and returns its scores for them.
    pub(super) fn search_one(
        &self,
        object: &Object<'_>,
        queries: &[usize],
        scratch: &mut Scratch<T>,
    ) -> Result<Vec<f64>> {
        let scores = self.score(object, queries, scratch)?;
        for (&query, &score) in queries.iter().zip(&scores) {
            self.top_ks[query].offer([(score, object.id)].into_iter());
        }
        Ok(scores)
    }

    /// Explains a score that is not finite.
    fn unscorable(&self, object: &Object<'_>, query: usize) -> Error {
        let error = if object.stored.rows() == 0 {
            Error::broken(RuleCode::VectorsEmpty, "it has no vector")
        } else if object.stored.value_faults().first_not_finite.is_some() {
            Error::broken(RuleCode::VectorsNotFinite, "it holds NaN or an infinity")
        } else {
            Error::invalid(format!("its score for query {} overflows float64", quoted(self.ids[query])))
        };
        object.blame(error)
    }
}
