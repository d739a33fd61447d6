//! Bounds from half-precision copies of the vectors, whose scores a GPU computes.
//!
//! Each object and query is scaled so that its longest vector has a length of at most 1. Then no product overflows,
//! and for vectors of dimension n the device's dot product differs from the true one by at most the sum of:
//!
//! - 2⁻¹¹ for rounding each of the two vectors to half precision, and again for so rounding the result;
//! - √n·2⁻¹⁴ for each of them, and 2⁻¹⁴ for the result, in case the device flushes subnormal halves to zero;
//! - n·2⁻²² for adding in float32, where tensor cores truncate instead of rounding.
//!
//! A maximum is exact. Adding up a query's m maxima in float32, in any order, errs by at most m·2⁻²³ for each.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use half::f16;
use half::slice::HalfFloatSliceExt;
use mvr_data::{Error, ErrorKind, Matrix, Result};
use rayon::prelude::*;

use super::bounds::float32_error;
use super::device::{Device, DevicePair, DeviceScorer, HalfQueries};
use super::extent::Extent;
use crate::maxsim::{ObjectScratch, Objects, Space, query_values};

/// Covers the products of the errors above with each other, and the rounding of scales and bounds to float32.
const MARGIN: f64 = 1.05;
/// The most objects that a thread converts at once, so that others can take the rest.
const OBJECTS_PER_TASK: usize = 32;

/// Some queries on a device.
pub(crate) struct HalfFilter<'a> {
    scorer: Box<dyn DeviceScorer + 'a>,
    space: &'a Space,
    /// What each query was divided by. It is infinite for one that gets no bound, and so is its error.
    scales: Vec<f32>,
    errors: Vec<f32>,
}

/// How a window's objects lie in the device's room.
pub(crate) struct HalfObjects {
    /// The position of each in the window.
    order: Vec<usize>,
    lengths: Vec<i64>,
    /// What each was divided by. It is infinite for one that gets no bound.
    scales: Vec<f32>,
}

/// An object of a window and a query, by position, and where their float32 score must lie.
pub(crate) struct BoundedPair {
    pub(crate) object: usize,
    pub(crate) query: usize,
    pub(crate) bounds: RangeInclusive<f64>,
}

impl<'a> HalfFilter<'a> {
    pub(crate) fn new(device: Device<'a>, space: &'a Space, queries: &[Matrix<'_>]) -> Result<Self> {
        let dimension = space.dimension;
        let lengths: Vec<_> = queries.iter().map(|query| query.rows() as i64).collect();
        let mut values = bytemuck::zeroed_vec(lengths.iter().sum::<i64>() as usize * dimension);
        let targets = split_by_lengths(&mut values, &lengths, dimension);
        let convert = |(query, target)| scale_into(target, Some(&query_values(query, space.metric)), dimension);
        let scales: Vec<_> = queries.par_iter().copied().zip(targets).map(convert).collect();
        let error_of = |(&length, scale): (&i64, &f32)| {
            if scale.is_finite() { score_error(dimension, length as f64) as f32 } else { f32::INFINITY }
        };
        let errors: Vec<_> = lengths.iter().zip(&scales).map(error_of).collect();
        let halves = HalfQueries { values, dimension, lengths, errors: errors.clone() };
        Ok(Self { scorer: device.library.scorer(device.name, halves)?, space, scales, errors })
    }

    /// Copies a window's objects for the device, which may still be scoring the window before.
    pub(crate) fn copy(&mut self, stored: &[Matrix<'_>]) -> Result<HalfObjects> {
        let space = self.space;
        // The device pads neighbours to one length.
        let mut order: Vec<_> = (0..stored.len()).collect();
        order.sort_by_key(|&object| Reverse(stored[object].rows()));
        let lengths: Vec<_> = order.iter().map(|&object| stored[object].rows().max(1) as i64).collect();
        let room = self.scorer.room(lengths.iter().sum::<i64>() as usize)?;
        let convert = |scratch: &mut ObjectScratch<f32>, (&object, target): (&usize, _)| {
            // An object that cannot be decoded gets no bound, so the exact kernel reports it.
            let decoded = Objects::new(&stored[object..=object], space, scratch).ok();
            scale_into(target, decoded.map(|decoded| decoded.values[0]), space.dimension)
        };
        let with_targets = order.par_iter().zip(split_by_lengths(room, &lengths, space.dimension));
        let scales = with_targets.with_max_len(OBJECTS_PER_TASK).map_init(ObjectScratch::default, convert).collect();
        Ok(HalfObjects { order, lengths, scales })
    }

    /// Has the device score the objects that were copied last.
    pub(crate) fn start(&mut self, objects: &HalfObjects) -> Result<()> {
        self.scorer.start(objects.lengths.clone(), objects.scales.clone())
    }

    /// Waits for the pairs that may reach their query's threshold and be among its best `depth`. They come by object.
    pub(crate) fn finish(
        &mut self,
        objects: &HalfObjects,
        thresholds: &[f64],
        depth: usize,
    ) -> Result<Vec<BoundedPair>> {
        let floor_of = |(threshold, &scale): (&f64, &f32)| {
            if scale.is_finite() { ((threshold / f64::from(scale)) as f32).next_down() } else { f32::NEG_INFINITY }
        };
        let floors = thresholds.iter().zip(&self.scales).map(floor_of).collect();
        let mut pairs = self.scorer.finish(floors, depth.min(objects.order.len()))?;
        if !pairs.iter().all(|pair| pair.score.is_finite()) {
            return Err(Error::new(ErrorKind::Internal, "the device gave a score that is not finite"));
        }
        pairs.par_sort_unstable_by_key(|pair| pair.object);
        let bounded = |DevicePair { object, query, score }| {
            let scale = f64::from(self.scales[query]) * f64::from(objects.scales[object]);
            let (score, error) = (f64::from(score), f64::from(self.errors[query]));
            BoundedPair {
                object: objects.order[object],
                query,
                bounds: (score - error) * scale..=(score + error) * scale,
            }
        };
        Ok(pairs.into_iter().map(bounded).collect())
    }
}

/// How far the float32 kernel's score can be from the device's, for scaled vectors and a query of this many.
fn score_error(dimension: usize, vectors: f64) -> f64 {
    let rounding = 3.0 * 2f64.powi(-11);
    let flushing = (2.0 * (dimension as f64).sqrt() + 1.0) * 2f64.powi(-14);
    let adding = dimension as f64 * 2f64.powi(-22) + vectors * 2f64.powi(-23);
    vectors * MARGIN * (rounding + flushing + adding + float32_error(dimension))
}

fn split_by_lengths<'a>(mut values: &'a mut [f16], lengths: &[i64], dimension: usize) -> Vec<&'a mut [f16]> {
    lengths.iter().filter_map(|&vectors| values.split_off_mut(..vectors as usize * dimension)).collect()
}

/// Writes a scaled copy, and returns what it was divided by. Values that get no bound give zeros and infinity.
fn scale_into(target: &mut [f16], values: Option<&[f32]>, dimension: usize) -> f32 {
    let Some((values, extent)) = values.and_then(|values| Some((values, Extent::of_floats(values, dimension)?))) else {
        target.fill(f16::ZERO);
        return f32::INFINITY;
    };
    let factor = (extent.longest.recip() as f32).next_down();
    let mut scaled = [0.0; 1024];
    for (values, target) in values.chunks(scaled.len()).zip(target.chunks_mut(scaled.len())) {
        scaled.iter_mut().zip(values).for_each(|(scaled, value)| *scaled = value * factor);
        target.convert_from_f32_slice(&scaled[..values.len()]);
    }
    factor.recip()
}
