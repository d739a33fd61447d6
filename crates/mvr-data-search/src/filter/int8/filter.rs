//! Queries as 8-bit integers, and their bounds for groups of objects, from the formula at the top of this module.

use std::ops::Range;

use mvr_data::{Matrix, Result, progress};

use super::kernel::{Kernel, Panels};
use super::objects::{Int8Scratch, RoundedObject};
use crate::filter::bounds::{float32_error, rounded_up};
use crate::filter::extent::Extent;
use crate::maxsim::{Space, query_blocks, query_values};
use crate::prefetch::Upcoming;

/// Some queries, ready to bound objects' scores.
pub(crate) struct Int8Filter {
    kernel: &'static Kernel,
    space: Space,
    blocks: Vec<RoundedBlock>,
}

impl Int8Filter {
    pub(crate) fn new(kernel: &'static Kernel, space: &Space, queries: &[Matrix<'_>]) -> Self {
        let blocks = query_blocks(queries).into_iter().map(|block| RoundedBlock::new(kernel, space, &queries[block]));
        Self { kernel, space: space.clone(), blocks: blocks.collect() }
    }

    /// Fills `bounds`, by object and then by query, for a group of stored objects that fits the cache.
    pub(crate) fn bound(&self, stored: &[Matrix<'_>], scratch: &mut Int8Scratch, bounds: &mut [f32]) -> Result<()> {
        let Some(last) = stored.last() else { return Ok(()) };
        let query_count = bounds.len() / stored.len();
        let (objects, vectors) = scratch.round(self.kernel, &self.space, stored);
        let mut best = Vec::new();
        let mut first_query = 0;
        for block in &self.blocks {
            progress::check_cancelled()?;
            let upcoming = Upcoming::after(last.bytes(), last.dimension() * last.dtype().width(), block.panels.count);
            self.kernel.best_products(&block.panels, &vectors, &mut best, upcoming);
            let best_by_object = best.chunks_exact(block.panels.lanes);
            for ((object, best), bounds) in objects.iter().zip(best_by_object).zip(bounds.chunks_mut(query_count)) {
                for (query, bound) in block.queries.iter().zip(&mut bounds[first_query..]) {
                    *bound = match (query, object) {
                        (Some(query), Some(object)) => upper_bound(query, object, &best[query.lanes.clone()]),
                        _ => f32::INFINITY,
                    };
                }
            }
            first_query += block.queries.len();
        }
        Ok(())
    }
}

/// `best` has the largest Q·D for each of the query's vectors.
fn upper_bound(query: &RoundedQuery, object: &RoundedObject, best: &[i32]) -> f32 {
    let products: i64 = best.iter().map(|&product| i64::from(product)).sum();
    let estimate = query.step * object.step * products as f64;
    rounded_up(estimate + query.magnitude * object.value_error + query.error * object.longest)
}

/// A query's part in the bound.
struct RoundedQuery {
    /// The places of the query's vectors in the block.
    lanes: Range<usize>,
    /// The value of one integer step: s in the module's bound.
    step: f64,
    /// The sum of s·‖Q‖₁ over its vectors.
    magnitude: f64,
    /// The sum of |q − s·Q| + `float32_error`·|q| over its vectors.
    error: f64,
}

/// Queries that the kernel takes in one call.
struct RoundedBlock {
    /// `None` for one that gets no bound.
    queries: Vec<Option<RoundedQuery>>,
    panels: Panels,
}

impl RoundedBlock {
    fn new(kernel: &Kernel, space: &Space, queries: &[Matrix<'_>]) -> Self {
        let mut integers = Vec::new();
        let mut rounded = Vec::new();
        for query in queries {
            let values = query_values::<f32>(*query, space.metric);
            let end = integers.len() + values.len();
            rounded.push(round(kernel, &values, space.dimension, &mut integers));
            integers.resize(end, 0);
        }
        Self { queries: rounded, panels: Panels::new(kernel, &integers, space.dimension) }
    }
}

/// Appends a query's integers, if it can be bounded.
fn round(kernel: &Kernel, values: &[f32], dimension: usize, integers: &mut Vec<i8>) -> Option<RoundedQuery> {
    let extent = Extent::of_floats(values, dimension)?;
    let step = kernel.finest_step(extent, dimension, kernel.largest_query_value());
    let first_lane = integers.len() / dimension;
    let mut magnitude = 0.0;
    let mut error = 0.0;
    for vector in values.chunks_exact(dimension) {
        let mut squared_error = 0.0;
        for &value in vector {
            let integer = (f64::from(value) / step).round();
            integers.push(integer as i8);
            magnitude += step * integer.abs();
            squared_error += (f64::from(value) - step * integer).powi(2);
        }
        error += squared_error.sqrt() + float32_error(dimension) * extent.longest;
    }
    Some(RoundedQuery { lanes: first_lane..integers.len() / dimension, step, magnitude, error })
}
