//! Passes over the objects on all cores, in pieces that fit the caches.
//!
//! Queries are cut into *passes*, each of which reads all the objects once, and a pass into *blocks*. A batch of
//! objects is cut into *groups*. One task scores one group against every block of the pass.

use std::ops::Range;
use std::sync::Arc;

use mvr_data::internal::format::rows::{VectorColumn, object_ids};
use mvr_data::internal::progress;
use mvr_data::internal::shard::Shard;
use mvr_data::internal::text::quoted;
use mvr_data::internal::threads::on_all_cores;
use mvr_data::{Error, Matrix, Result, RuleCode, TableRole};
use pulp::Arch;
use rayon::prelude::*;

use super::Search;
use super::top_k::TopK;
use crate::maxsim::{Objects, QueryBlock, Real};

/// The size of a group of objects, chosen to stay in the L2 cache.
const GROUP_BYTES: usize = 192 << 10;
/// The most objects in a group.
const GROUP_OBJECTS: usize = 64;
/// The query vectors in a block. It bounds the scratch space for a group's best matches.
const BLOCK_VECTORS: usize = 2048;
/// The size of the queries in a pass. More than this take another pass over the objects.
const PASS_BYTES: usize = 64 << 20;
/// The query vectors in the widest panel of any kernel.
const PANEL_VECTORS: usize = 32;

pub(super) struct Scan<'a> {
    pub(super) search: &'a Search<'a>,
    pub(super) shards: &'a [String],
    pub(super) ids: &'a [&'a str],
    pub(super) queries: &'a [Matrix<'a>],
    pub(super) top_ks: &'a [TopK],
}

/// Blocks, each with the index of its first query.
type Pass<'a, T> = Vec<(usize, QueryBlock<'a, T>)>;

#[derive(Default)]
struct Scratch<T> {
    /// The values of each quantised object.
    decoded: Vec<Vec<f32>>,
    values: Vec<T>,
    best: Vec<T>,
}

/// Cuts `items` into consecutive ranges. Each ends with the item that brings its total size to `limit`.
fn split_by_size(items: Range<usize>, limit: usize, size: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = items.start;
    let mut total = 0;
    for item in items.clone() {
        total += size(item);
        if total >= limit || item + 1 == items.end {
            ranges.push(start..item + 1);
            start = item + 1;
            total = 0;
        }
    }
    ranges
}

impl<'a> Scan<'a> {
    pub(super) fn run<T: Real>(&self) -> Result<()> {
        let Search { package, metric, dimension, ref candidates, .. } = *self.search;
        // When reranking, each query has its own objects, so it is a block by itself, padded to whole panels.
        let block_vectors = if candidates.is_some() { 1 } else { BLOCK_VECTORS };
        let padding = if candidates.is_some() { PANEL_VECTORS } else { 1 };
        let bytes = |query: usize| self.queries[query].rows().next_multiple_of(padding) * dimension * size_of::<T>();
        let passes = split_by_size(0..self.queries.len(), PASS_BYTES, bytes);
        progress::begin("searching", "bytes", self.shard_bytes().map(|bytes| bytes * passes.len() as u64));
        for queries in passes {
            let block = |queries: Range<usize>| {
                (queries.start, QueryBlock::new(&self.queries[queries], dimension, metric, Arch::new()))
            };
            let blocks = split_by_size(queries, block_vectors, |query| self.queries[query].rows());
            let pass: Pass<'a, T> = blocks.into_iter().map(block).collect();
            let batches =
                package.open_shards(TableRole::base(), self.shards)?.flat_map(|shard| match shard.map(Arc::new) {
                    Ok(shard) => (0..shard.batch_count()).map(|batch| Ok((shard.clone(), batch))).collect(),
                    Err(error) => vec![Err(error)],
                });
            on_all_cores(|| {
                batches.par_bridge().try_for_each(|batch| {
                    let (shard, index) = batch?;
                    self.score_batch(&pass, &shard, index)
                })
            })?;
        }
        Ok(())
    }

    fn shard_bytes(&self) -> Option<u64> {
        self.shards.iter().map(|shard| self.search.package.files().length_hint(shard)).sum()
    }

    fn score_batch<T: Real>(&self, pass: &Pass<'a, T>, shard: &Shard, index: usize) -> Result<()> {
        let batch = shard.batch(index)?;
        let column = VectorColumn::of(&batch)?;
        let ids = object_ids(&batch);
        let bytes =
            |row| (column.matrix(row).rows() * self.search.dimension * size_of::<T>()).max(GROUP_BYTES / GROUP_OBJECTS);
        let groups = split_by_size(0..batch.num_rows(), GROUP_BYTES, bytes);
        let progress_per_group = shard.stored_bytes(index) / groups.len().max(1) as u64;
        groups.into_par_iter().try_for_each_init(Scratch::default, |scratch, rows| {
            let (ids, objects): (Vec<_>, Vec<_>) = rows.map(|row| (ids.value(row), column.matrix(row))).unzip();
            self.score_group(pass, &ids, &objects, scratch).map_err(|error| error.in_file(shard.path()))?;
            progress::advance(progress_per_group)
        })
    }

    fn score_group<T: Real>(
        &self,
        pass: &Pass<'a, T>,
        ids: &[&str],
        objects: &[Matrix<'_>],
        scratch: &mut Scratch<T>,
    ) -> Result<()> {
        let Some(candidates) = &self.search.candidates else {
            return self.score_blocks(pass.iter(), ids, objects, scratch);
        };
        for (at, id) in ids.iter().enumerate() {
            // The blocks of this pass whose queries list the object.
            let blocks = candidates.mark_found(id).iter().filter_map(|query| pass.get(query.checked_sub(pass[0].0)?));
            if blocks.clone().next().is_some() {
                self.score_blocks(blocks, &ids[at..=at], &objects[at..=at], scratch)?;
            }
        }
        Ok(())
    }

    fn score_blocks<'p, T: Real>(
        &self,
        blocks: impl Iterator<Item = &'p (usize, QueryBlock<'p, T>)>,
        ids: &[&str],
        stored: &[Matrix<'_>],
        scratch: &mut Scratch<T>,
    ) -> Result<()> {
        scratch.decoded.resize_with(stored.len(), Vec::new);
        let decode = |(matrix, values)| self.search.coding.decode(matrix, values);
        let decoded: Vec<_> = stored.iter().copied().zip(&mut scratch.decoded).map(decode).collect();
        let objects = Objects::new(&decoded, self.search.metric, &mut scratch.values);
        for (first, block) in blocks {
            progress::check_cancelled()?;
            for (scores, query) in block.score(&objects, &mut scratch.best).chunks_exact(ids.len()).zip(*first..) {
                if let Some(at) = scores.iter().position(|score| !score.is_finite()) {
                    return Err(unscorable(ids[at], stored[at], self.ids[query]));
                }
                let excluded = self.search.options.exclude_self.then_some(self.ids[query]);
                let scored = scores.iter().copied().zip(ids.iter().copied());
                self.top_ks[query].offer(scored.filter(|(_, id)| Some(*id) != excluded));
            }
        }
        Ok(())
    }
}

/// Explains a score that is not finite.
fn unscorable(id: &str, object: Matrix<'_>, query: &str) -> Error {
    let error = if object.rows() == 0 {
        Error::broken(RuleCode::VectorsEmpty, "it has no vector")
    } else if object.value_faults().first_not_finite.is_some() {
        Error::broken(RuleCode::VectorsNotFinite, "it holds NaN or an infinity")
    } else {
        Error::invalid(format!("its score for query {} overflows float64", quoted(query)))
    };
    error.within(format!("object {}", quoted(id)))
}
