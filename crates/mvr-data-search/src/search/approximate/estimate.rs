//! Every object's estimated score for one query.
//!
//! An object's context is common to all its vectors. So its best matches can be found among its centroids alone, and
//! the context adds one product, with the sum of the query's vectors.

use mvr_data::format::side_table::vector_index::Segment;
use mvr_data::numbers::length;
use mvr_data::read::VectorIndex;
use mvr_data::{Matrix, Result, cpu, progress};

use super::probes::{Lanes, Probes};
use crate::filter::{Kernel, LANES};
use crate::maxsim::{Metric, query_values};
use crate::prefetch::prefetch;

/// How many lists ahead the next are asked for.
const LISTS_AHEAD: usize = 8;

/// The estimates of all the objects of an index.
pub(super) struct Estimates {
    /// In multiples of `unit`, so that they fit float32.
    pub(super) values: Vec<f32>,
    pub(super) unit: f64,
}

/// Estimates the scores under `dot` or `cosine`. They have equal bits with any kernel.
pub(super) fn estimate(
    index: &VectorIndex,
    kernel: Option<&'static Kernel>,
    metric: Metric,
    query: Matrix<'_>,
) -> Result<Estimates> {
    let (dimension, with_lengths) = (query.dimension(), metric == Metric::Dot);
    let mut vectors = query_values::<f64>(query, metric);
    let unit = vectors.chunks_exact(dimension).map(length).fold(f64::MIN_POSITIVE, f64::max);
    vectors.iter_mut().for_each(|value| *value /= unit);
    let probe =
        |values: &[f64]| progress::check_cancelled().map(|()| Probes::new(&index.head, kernel, values, with_lengths));
    let all_probes: Vec<_> = vectors.chunks(LANES * dimension).map(probe).collect::<Result<_>>()?;
    let sum = QuerySum::new(&vectors, dimension);

    let mut values = Vec::with_capacity(index.object_count());
    let mut best = vec![Lanes::default(); index.segments.iter().map(Segment::object_count).max().unwrap_or(0)];
    for segment in &index.segments {
        progress::check_cancelled()?;
        let first = values.len();
        values.resize(first + segment.object_count(), 0.0);
        let values = &mut values[first..];
        cpu::vectorized(
            #[inline(always)]
            || {
                match dimension {
                    // The usual dimension gets a copy of its own, in which the compiler unrolls the product.
                    128 => sum.write_context_products(segment, 128, values),
                    _ => sum.write_context_products(segment, dimension, values),
                }
                for probes in &all_probes {
                    add_best_matches(probes, segment, &mut best, values);
                }
                if with_lengths {
                    values.iter_mut().zip(&segment.scales).for_each(|(value, scale)| *value *= scale);
                }
            },
        );
    }
    Ok(Estimates { values, unit })
}

/// Adds the sum of each object's best matches among the probed centroids. `best` is zeros, and is left so.
#[inline(always)]
fn add_best_matches(probes: &Probes, segment: &Segment, best: &mut [Lanes], estimates: &mut [f32]) {
    let best = &mut best[..estimates.len()];
    // In a loop of their own, the places of many lists are on their way from memory at once.
    let lists = Vec::from_iter(probes.centroids.iter().map(|&(centroid, _)| segment.list(centroid)));
    for (at, (list, &(_, similarities))) in lists.iter().zip(&probes.centroids).enumerate() {
        if let Some(later) = lists.get(at + LISTS_AHEAD) {
            prefetch::<true>(later.as_ptr().cast());
        }
        for &object in *list {
            if let Some(best) = best.get_mut(usize::from(object)) {
                *best = best.combine(similarities, u8::max);
            }
        }
    }
    for (estimate, best) in estimates.iter_mut().zip(best) {
        *estimate += (std::mem::take(best).sum() as f32 + probes.floors) * probes.step;
    }
}

/// The sum of a query's vectors, as integers.
struct QuerySum {
    integers: Vec<i16>,
    step: f32,
}

impl QuerySum {
    fn new(vectors: &[f64], dimension: usize) -> Self {
        let mut sums = vec![0.0; dimension];
        for vector in vectors.chunks_exact(dimension) {
            sums.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
        }
        let step =
            sums.iter().fold(f64::MIN_POSITIVE, |largest, sum: &f64| largest.max(sum.abs())) / f64::from(i8::MAX);
        Self { integers: sums.iter().map(|sum| (sum / step).round() as i16).collect(), step: step as f32 }
    }

    #[inline(always)]
    fn write_context_products(&self, segment: &Segment, dimension: usize, products: &mut [f32]) {
        let integers = &self.integers[..dimension];
        let contexts = segment.contexts.chunks_exact(dimension).zip(&segment.context_steps);
        for (product, (context, step)) in products.iter_mut().zip(contexts) {
            let terms = integers.iter().zip(context).map(|(&left, &right)| i32::from(left) * i32::from(right));
            *product = terms.fold(0, i32::wrapping_add) as f32 * step * self.step;
        }
    }
}
