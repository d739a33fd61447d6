//! Queries as 8-bit integers.

use std::ops::Range;

use mvr_data::Matrix;

use super::kernel::{Kernel, Panels};
use crate::filter::bounds::float32_error;
use crate::filter::extent::Extent;
use crate::maxsim::{Space, query_values};

/// A query's part in the bound.
pub(super) struct RoundedQuery {
    /// The places of the query's vectors in the block.
    pub(super) lanes: Range<usize>,
    /// s
    pub(super) step: f64,
    /// The sum of s·‖Q‖₁ over its vectors.
    pub(super) magnitude: f64,
    /// The sum of |q − s·Q| + `float32_error`·|q| over its vectors.
    pub(super) error: f64,
}

/// Queries that the kernel takes in one call.
pub(super) struct RoundedBlock {
    /// `None` for one that gets no bound.
    pub(super) queries: Vec<Option<RoundedQuery>>,
    pub(super) panels: Panels,
}

impl RoundedBlock {
    pub(super) fn new(kernel: &Kernel, space: &Space, queries: &[Matrix<'_>]) -> Self {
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
