//! Queries in the form that the kernel takes, and their scores.

use std::marker::PhantomData;

use mvr_data::Matrix;
use mvr_data::arrow_buffer::MutableBuffer;
use mvr_data::format::Codec;
use pulp::Arch;

use super::kernel::{BestMatches, PanelWidth};
use super::real::normalise;
use super::{Metric, ObjectScratch, Objects, Real, Space};
use crate::prefetch::prefetch_start;

/// Several queries' vectors, transposed into panels with no gap between queries.
pub(crate) struct QueryBlock<'a, T> {
    queries: &'a [Matrix<'a>],
    metric: Metric,
    arch: Arch,
    dimension: usize,
    /// The number of query vectors, rounded up to whole panels.
    lanes: usize,
    /// Aligned to a cache line.
    panels: MutableBuffer,
    precision: PhantomData<T>,
}

/// A query's values as they are scored.
pub(crate) fn query_values<T: Real>(query: Matrix<'_>, metric: Metric) -> Vec<T> {
    let mut wide = query.to_float64();
    if metric == Metric::Cosine {
        wide.chunks_exact_mut(query.dimension()).for_each(normalise);
    }
    wide.into_iter().map(T::rounded).collect()
}

impl<'a, T: Real> QueryBlock<'a, T> {
    /// Every query must have at least one vector, of this dimension.
    pub(crate) fn new(queries: &'a [Matrix<'a>], dimension: usize, metric: Metric, arch: Arch) -> Self {
        let width = arch.dispatch(PanelWidth::<T>(PhantomData));
        let lanes = queries.iter().map(Matrix::rows).sum::<usize>().next_multiple_of(width);
        let mut panels = MutableBuffer::from_len_zeroed(lanes * dimension * size_of::<T>());
        let transposed = panels.typed_data_mut::<T>();
        let mut lane = 0;
        for query in queries {
            for vector in query_values::<T>(*query, metric).chunks_exact(dimension) {
                let panel_start = lane / width * width * dimension;
                let slots = transposed[panel_start + lane % width..].iter_mut().step_by(width);
                for (slot, value) in slots.zip(vector) {
                    *slot = *value;
                }
                lane += 1;
            }
        }
        Self { queries, metric, arch, dimension, lanes, panels, precision: PhantomData }
    }

    /// Asks for the queries' memory, since they will be scored next.
    pub(crate) fn prefetch(&self) {
        prefetch_start(&self.panels);
    }

    /// Fills `scores`, by query and then by object. `best` is scratch space.
    ///
    /// A score that is not finite in float32 is computed again in float64. The caller must check the result.
    pub(crate) fn score(&self, objects: &Objects<'_, T>, best: &mut Vec<T>, scores: &mut Vec<f64>) {
        best.resize(objects.decoded.len() * self.lanes, T::default());
        let panels = self.panels.typed_data();
        let (dimension, upcoming) = (self.dimension, objects.upcoming);
        if self.metric == Metric::L2 {
            self.arch.dispatch(BestMatches::<T, true> { panels, dimension, objects: &objects.values, upcoming, best });
        } else {
            self.arch.dispatch(BestMatches::<T, false> { panels, dimension, objects: &objects.values, upcoming, best });
        }
        scores.clear();
        let mut first_lane = 0;
        for query in self.queries {
            let lanes = first_lane..first_lane + query.rows();
            for (best, object) in best.chunks_exact(self.lanes).zip(&objects.decoded) {
                let terms = best[lanes.clone()].iter().map(|&term| term.into());
                let score = match self.metric {
                    Metric::L2 => terms.fold(0.0, |sum, square: f64| sum - square.sqrt()),
                    _ => terms.fold(0.0, |sum, term: f64| sum + term),
                };
                let overflowed = !score.is_finite() && size_of::<T>() < size_of::<f64>();
                scores.push(if overflowed { self.score_in_float64(*query, *object) } else { score });
            }
            first_lane = lanes.end;
        }
    }

    #[cold]
    fn score_in_float64(&self, query: Matrix<'_>, object: Matrix<'_>) -> f64 {
        let query = [query];
        let space =
            Space { metric: self.metric, codec: Codec::default(), dtype: object.dtype(), dimension: self.dimension };
        let block = QueryBlock::<f64>::new(&query, self.dimension, self.metric, self.arch);
        let mut scratch = ObjectScratch::default();
        let Ok(objects) = Objects::new(&[object], &space, &mut scratch) else { return f64::NAN };
        block.scores(&objects)[0]
    }

    /// The scores, for a caller that has no scratch space to use again.
    pub(crate) fn scores(&self, objects: &Objects<'_, T>) -> Vec<f64> {
        let mut scores = Vec::new();
        self.score(objects, &mut Vec::new(), &mut scores);
        scores
    }
}
