//! A table's centroids, their Arrow columns, and each direction's nearest.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int8Type, Int64Type};
use arrow_array::{ArrayRef, Float32Array, RecordBatch};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{DataType, Field};

use super::directions::remove_context;
use crate::clustering::{CentroidIndex, Centroids};
use crate::error::{Error, Result};
use crate::flat_lists::{list_field, list_in, one_list};
use crate::schema::required;

/// A centroid's number has two bytes.
pub(super) const MOST_CENTROIDS: usize = 1 << 16;

/// The centroids of a table's directions. Clones are cheap.
#[derive(Debug, Clone, PartialEq)]
pub struct CoarseQuantizer {
    /// The mean of all directions, from which the centroids are measured.
    pub mean: ScalarBuffer<f32>,
    /// The value of 1 in a centroid.
    pub step: f32,
    /// The values, centroid after centroid.
    pub centroids: ScalarBuffer<i8>,
    /// For each of the first centroids, a token whose vectors lie near it.
    pub token_ids: ScalarBuffer<i64>,
}

impl CoarseQuantizer {
    /// The number of values in one centroid.
    pub fn dimension(&self) -> usize {
        self.mean.len()
    }

    /// The number of centroids.
    pub fn count(&self) -> usize {
        self.centroids.len() / self.dimension()
    }

    pub(crate) fn fields() -> Vec<Field> {
        vec![
            list_field("mean", DataType::Float32),
            required("step", DataType::Float32),
            list_field("centroids", DataType::Int8),
            list_field("token_ids", DataType::Int64),
        ]
    }

    pub(crate) fn into_columns(self) -> Result<Vec<ArrayRef>> {
        Ok(vec![
            one_list::<Float32Type>(self.mean)?,
            Arc::new(Float32Array::from(vec![self.step])),
            one_list::<Int8Type>(self.centroids)?,
            one_list::<Int64Type>(self.token_ids)?,
        ])
    }

    /// Reads the [`Self::fields`] of a batch of one row, whose values may be damaged.
    pub(crate) fn of_batch(batch: &RecordBatch, dimension: usize) -> Result<Self> {
        let quantizer = Self {
            mean: list_in::<Float32Type>(batch, "mean"),
            step: batch["step"].as_primitive::<Float32Type>().value(0),
            centroids: list_in::<Int8Type>(batch, "centroids"),
            token_ids: list_in::<Int64Type>(batch, "token_ids"),
        };
        let Self { mean, step, centroids, .. } = &quantizer;
        let count = (centroids.len() / dimension).clamp(1, MOST_CENTROIDS);
        for (column, found, expected) in
            [("mean", mean.len(), dimension), ("centroids", centroids.len(), count * dimension)]
        {
            if found != expected {
                return Err(Error::invalid(format!("the codebook has {found} values in {column}, not {expected}")));
            }
        }
        if !mean.iter().chain([step]).all(|value| value.is_finite()) {
            return Err(Error::invalid("the codebook holds NaN or an infinity"));
        }
        Ok(quantizer)
    }

    /// Subtracts the mean and its centroid from each direction. Every number must be a centroid's.
    #[inline(always)]
    pub(crate) fn subtract(&self, directions: &mut [f32], numbers: &[u16]) {
        for (&number, direction) in numbers.iter().zip(directions.chunks_exact_mut(self.dimension())) {
            let centroid = &self.centroids[usize::from(number) * self.dimension()..];
            for ((value, mean), &steps) in direction.iter_mut().zip(&self.mean).zip(centroid) {
                *value -= mean + self.step * f32::from(steps);
            }
        }
    }
}

/// Finds what is left of directions after their centroids.
#[derive(Debug)]
pub(crate) struct Centring {
    quantizer: CoarseQuantizer,
    index: CentroidIndex,
}

impl Centring {
    pub(crate) fn new(quantizer: &CoarseQuantizer) -> Self {
        let values = quantizer.centroids.iter().map(|&value| quantizer.step * f32::from(value)).collect();
        let centroids = Centroids { values, dimension: quantizer.dimension(), token_ids: quantizer.token_ids.to_vec() };
        Self { quantizer: quantizer.clone(), index: CentroidIndex::new(centroids) }
    }

    /// Subtracts the mean and a centroid from each direction, and returns the centroids' numbers. `sizes` has each
    /// object's number of values.
    #[inline(always)]
    pub(crate) fn subtract(&self, directions: &mut [f32], sizes: &[usize], token_ids: &[Option<i64>]) -> Vec<u16> {
        let mut centred = directions.to_vec();
        let mut start = 0;
        for size in sizes {
            remove_context(&mut centred[start..start + size], &self.quantizer.mean);
            start += size;
        }
        let nearest = self.index.nearest(&centred, token_ids);
        let numbers = Vec::from_iter(nearest.into_iter().map(|nearest| nearest.centroid as u16));
        self.quantizer.subtract(directions, &numbers);
        numbers
    }
}
