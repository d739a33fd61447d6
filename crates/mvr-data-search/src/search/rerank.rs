//! Scores each query's candidates, and ranks them.

use std::ops::Range;

use mvr_data::format::rows::{VectorColumn, object_ids};
use mvr_data::read::ListedRows;
use mvr_data::text::quoted;
use mvr_data::threads::{for_each_here, on_threads};
use mvr_data::{Error, Matrix, Result, RuleCode, TableRole, progress};

use super::candidates::{Candidates, PairScores};
use super::options::SearchOptions;
use super::pass::{Pass, Scratch};
use super::scan::{PASS_BYTES, Scanner};
use super::window::Object;
use crate::maxsim::Real;
use crate::run::Results;

/// Up to this many products of a query's value with an object's, threads take longer to start than they save.
const MOST_PRODUCTS_ON_ONE_THREAD: usize = 50_000_000;
/// The queries are ranked in this many groups, each of which takes a pass over the pairs.
const MOST_GROUPS: usize = 8;

impl Scanner<'_> {
    /// Each query's best candidates in these shards.
    pub(super) fn rerank<T: Real>(
        &self,
        shards: &[String],
        ids: &[&str],
        queries: &[Matrix<'_>],
        candidates: &Candidates,
        options: &SearchOptions,
    ) -> Result<Vec<Results>> {
        let work = || {
            let scores = PairScores::new(candidates.pair_count());
            for range in self.passes::<T>(queries, PASS_BYTES) {
                let pass = Pass::<T>::new(&self.space, shards, &ids[range.clone()], &queries[range.clone()], &[]);
                progress::begin("reranking", "objects", Some(candidates.ids.next_number() as u64));
                self.package.visit_listed(TableRole::base(), shards, &candidates.ids, |listed| {
                    score_listed(&pass, &range, listed, candidates, &scores)
                })?;
            }
            best_of_each(ids, candidates, &scores, options)
        };
        if self.is_small(shards, queries, candidates)? { work() } else { on_threads(self.threads, work) }
    }

    /// Whether the candidates are few and quick to find, if they have the mean size of the package's objects.
    fn is_small(&self, shards: &[String], queries: &[Matrix<'_>], candidates: &Candidates) -> Result<bool> {
        let (package, files) = (&self.package, self.package.files());
        if !package.has_quick_lookups(TableRole::base()) {
            return Ok(false);
        }
        let bytes = shards.first().and_then(|shard| files.length_hint(shard)).unwrap_or(0) as usize * shards.len();
        let values = bytes / self.space.dtype.width() / package.row_count(TableRole::base())?.max(1);
        let longest_query = queries.iter().map(Matrix::rows).max().unwrap_or(0);
        Ok(candidates.pair_count().saturating_mul(values * longest_query) <= MOST_PRODUCTS_ON_ONE_THREAD)
    }
}

/// Scores the pairs of some objects with the queries of `pass`, which are those in `range`.
fn score_listed<T: Real>(
    pass: &Pass<'_, T>,
    range: &Range<usize>,
    ListedRows { shard, batch, rows }: ListedRows<'_>,
    candidates: &Candidates,
    scores: &PairScores,
) -> Result<()> {
    let (ids, vectors, count) = (object_ids(batch), VectorColumn::of(batch)?, rows.len());
    for_each_here(rows, |scratch: &mut Scratch<T>, (row, number)| {
        let object = Object { id: ids.value(row), stored: vectors.matrix(row), shard, progress_bytes: 0 };
        candidates.mark_found(number);
        let pairs = candidates.pairs_of(number).filter(|(_, query)| range.contains(query));
        pass.score_each(&object, &[], pairs.map(|(pair, query)| (pair, query - range.start)), scratch, |pair, score| {
            let repeated =
                || Error::broken(RuleCode::IdDuplicate, format!("base repeats the ID {}", quoted(object.id)));
            if scores.set(pair, score) { Ok(()) } else { Err(repeated().in_file(shard)) }
        })
    })?;
    progress::advance(count as u64)
}

fn best_of_each(
    query_ids: &[&str],
    candidates: &Candidates,
    scores: &PairScores,
    options: &SearchOptions,
) -> Result<Vec<Results>> {
    let mut best = Vec::from_iter(query_ids.iter().map(|_| Results::default()));
    let group_size = query_ids.len().div_ceil(MOST_GROUPS).max(1);
    for_each_here(best.chunks_mut(group_size).enumerate().collect(), |(), (group, best)| {
        let queries = group * group_size..group * group_size + best.len();
        for ((best, scored), query) in
            best.iter_mut().zip(candidates.scores_by_query(scores, queries.clone())).zip(queries)
        {
            progress::check_cancelled()?;
            let named = scored.into_iter().map(|(score, object)| (score, candidates.ids.text(object as usize)));
            let kept = named.filter(|(_, id)| !options.exclude_self || *id != query_ids[query]);
            *best = Results::best_of(kept.collect(), options.k);
        }
        Ok(())
    })?;
    Ok(best)
}
