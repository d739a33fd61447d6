//! Upper bounds from half-precision copies of the vectors, whose scores a GPU computes.
//!
//! Each object and query is scaled so that its longest vector has a length of at most 1. Then no product overflows,
//! and for vectors of dimension n the device's dot product differs from the true one by at most the sum of:
//!
//! - 2⁻¹¹ for rounding each of the two vectors to half precision, and again for so rounding the result;
//! - √n·2⁻¹⁴ for each of them, and 2⁻¹⁴ for the result, in case the device flushes subnormal halves to zero;
//! - n·2⁻²² for adding in float32, where tensor cores truncate instead of rounding.
//!
//! A maximum is exact. Adding up a query's m maxima in float32, in any order, errs by at most m·2⁻²³ for each.

use half::f16;
use half::slice::HalfFloatSliceExt;
use mvr_data::{Error, Matrix, Result};
use rayon::prelude::*;

use super::bounds::{float32_error, rounded_up};
use super::extent::Extent;
use crate::maxsim::{ObjectScratch, Objects, Space, query_values};

/// Covers the products of the errors above with each other.
const MARGIN: f64 = 1.05;

/// The vectors of several objects or queries, each of which has at least one.
#[derive(Debug, Clone)]
pub struct HalfVectors {
    /// One vector after another.
    pub values: Vec<f16>,
    /// How many vectors each has.
    pub lengths: Vec<i64>,
    /// The values in one vector.
    pub dimension: usize,
}

/// Computes MaxSim on the named device, for queries and objects, by object and then by query. It adds in float32.
pub type DeviceMaxSim<'a> = &'a (dyn Fn(&str, HalfVectors, HalfVectors) -> Result<Vec<f32>> + Sync);

/// A device that another library computes on.
#[derive(Clone, Copy)]
pub(crate) struct Device<'a> {
    name: &'a str,
    maxsim: DeviceMaxSim<'a>,
}

impl<'a> Device<'a> {
    /// Tries the device at once, so that one which cannot be used is refused before any object is read.
    pub(crate) fn open(name: &'a str, maxsim: DeviceMaxSim<'a>) -> Result<Self> {
        let one = HalfVectors { values: vec![f16::ONE], lengths: vec![1], dimension: 1 };
        maxsim(name, one.clone(), one)?;
        Ok(Self { name, maxsim })
    }
}

/// Some queries, ready to bound objects' scores.
pub(crate) struct HalfFilter<'a> {
    device: Device<'a>,
    space: Space,
    queries: HalfVectors,
    /// What each query was divided by; `None` for one that gets no bound.
    scales: Vec<Option<f64>>,
}

impl<'a> HalfFilter<'a> {
    pub(crate) fn new(device: Device<'a>, space: &Space, queries: &[Matrix<'_>]) -> Self {
        let (queries, scales) = to_half(queries, space.dimension, |query, _| Some(query_values(*query, space.metric)));
        Self { device, space: space.clone(), queries, scales }
    }

    /// The bounds of stored objects, by object and then by query.
    pub(crate) fn bound(&self, stored: &[Matrix<'_>]) -> Result<Vec<f32>> {
        let (objects, object_scales) = to_half(stored, self.space.dimension, |object, scratch| {
            // An object that cannot be decoded gets no bound, so the exact kernel reports it.
            Some(Objects::new(std::slice::from_ref(object), &self.space, scratch).ok()?.values[0].to_vec())
        });
        let mut scores = (self.device.maxsim)(self.device.name, self.queries.clone(), objects)?;
        if scores.len() != stored.len() * self.scales.len() || !scores.par_iter().all(|score| score.is_finite()) {
            return Err(Error::invalid("the device did not give a finite score for each object and query"));
        }
        let errors: Vec<_> = self.queries.lengths.iter().map(|&length| self.error(length as f64)).collect();
        scores.par_chunks_mut(self.scales.len()).zip(object_scales).for_each(|(scores, object_scale)| {
            for ((score, query_scale), error) in scores.iter_mut().zip(&self.scales).zip(&errors) {
                *score = match (query_scale, object_scale) {
                    (Some(query), Some(object)) => rounded_up((f64::from(*score) + error) * query * object),
                    _ => f32::INFINITY,
                };
            }
        });
        Ok(scores)
    }

    /// How far the float32 kernel's score can exceed the device's, for scaled vectors and a query of this many.
    fn error(&self, vectors: f64) -> f64 {
        let dimension = self.space.dimension as f64;
        let rounding = 3.0 * 2f64.powi(-11);
        let flushing = (2.0 * dimension.sqrt() + 1.0) * 2f64.powi(-14);
        let adding = dimension * 2f64.powi(-22) + vectors * 2f64.powi(-23);
        vectors * MARGIN * (rounding + flushing + adding + float32_error(self.space.dimension))
    }
}

/// Scaled copies, and what each was divided by. One that gets no bound becomes zeros, and has no scale.
fn to_half(
    matrices: &[Matrix<'_>],
    dimension: usize,
    values_of: impl Fn(&Matrix<'_>, &mut ObjectScratch<f32>) -> Option<Vec<f32>> + Sync,
) -> (HalfVectors, Vec<Option<f64>>) {
    let lengths: Vec<_> = matrices.iter().map(|matrix| matrix.rows().max(1) as i64).collect();
    let mut values: Vec<f16> = bytemuck::zeroed_vec(lengths.iter().sum::<i64>() as usize * dimension);
    let mut rest = &mut values[..];
    let targets: Vec<_> = lengths.iter().filter_map(|&rows| rest.split_off_mut(..rows as usize * dimension)).collect();
    let scale_into = |scratch: &mut _, (matrix, target): (_, &mut [f16])| {
        let mut floats = values_of(matrix, scratch)?;
        let factor = (Extent::of_floats(&floats, dimension)?.longest.recip() as f32).next_down();
        floats.iter_mut().for_each(|value| *value *= factor);
        target.convert_from_f32_slice(&floats);
        Some(f64::from(factor).recip())
    };
    let scales = matrices.par_iter().zip(targets).map_init(ObjectScratch::default, scale_into).collect();
    (HalfVectors { values, lengths, dimension }, scales)
}
