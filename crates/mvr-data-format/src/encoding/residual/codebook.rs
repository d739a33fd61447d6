//! What training finds, and its Arrow form: one row, whose columns are flat lists.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float32Type, Int8Type, Int64Type, UInt32Type};
use arrow_array::{ArrayRef, Float32Array, ListArray, PrimitiveArray, RecordBatch, UInt32Array};
use arrow_buffer::{OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Schema, SchemaRef};

use super::form::Form;
use super::lengths::Lengths;
use crate::error::{Error, Result};
use crate::item;
use crate::schema::required;

/// A centroid's number has two bytes.
pub(super) const MOST_CENTROIDS: usize = 1 << 16;
/// The entries that one byte chooses among.
pub(super) const CHOICES: usize = 256;

#[derive(Debug, Clone)]
pub(super) struct Codebook {
    /// The mean of all directions, from which the centroids are measured.
    pub(super) mean: ScalarBuffer<f32>,
    /// The value of 1 in a centroid.
    pub(super) step: f32,
    pub(super) centroids: ScalarBuffer<i8>,
    /// For each of the first centroids, a token whose vectors lie near it. Only an encoder needs them.
    pub(super) token_ids: ScalarBuffer<i64>,
    /// By part, then choice, then value.
    pub(super) codewords: ScalarBuffer<i8>,
    /// The length of the vectors that the codewords were trained on. Only an encoder needs it.
    pub(super) trained_length: f32,
    /// For each value of the weights' byte: the factor of the context, and that of the codewords.
    pub(super) gains: ScalarBuffer<f32>,
    pub(super) scales: ScalarBuffer<f32>,
    pub(super) lengths: Lengths,
}

pub(super) fn schema() -> SchemaRef {
    let list = |name, value| required(name, DataType::List(item(value)));
    Arc::new(Schema::new(vec![
        list("mean", DataType::Float32),
        required("step", DataType::Float32),
        list("centroids", DataType::Int8),
        list("token_ids", DataType::Int64),
        list("codewords", DataType::Int8),
        required("trained_length", DataType::Float32),
        list("gains", DataType::Float32),
        list("scales", DataType::Float32),
        required("length_base", DataType::UInt32),
        required("length_stride", DataType::UInt32),
    ]))
}

fn one_list<T: ArrowPrimitiveType>(values: ScalarBuffer<T::Native>) -> Result<ArrayRef> {
    let offsets = OffsetBuffer::from_lengths([values.len()]);
    let values = Arc::new(PrimitiveArray::<T>::new(values, None));
    Ok(Arc::new(ListArray::try_new(item(T::DATA_TYPE), offsets, values, None)?))
}

fn list_in<T: ArrowPrimitiveType>(batch: &RecordBatch, column: &str) -> ScalarBuffer<T::Native> {
    batch[column].as_list::<i32>().value(0).as_primitive::<T>().values().clone()
}

impl Codebook {
    pub(super) fn into_batch(self) -> Result<RecordBatch> {
        let columns = vec![
            one_list::<Float32Type>(self.mean)?,
            Arc::new(Float32Array::from(vec![self.step])),
            one_list::<Int8Type>(self.centroids)?,
            one_list::<Int64Type>(self.token_ids)?,
            one_list::<Int8Type>(self.codewords)?,
            Arc::new(Float32Array::from(vec![self.trained_length])),
            one_list::<Float32Type>(self.gains)?,
            one_list::<Float32Type>(self.scales)?,
            Arc::new(UInt32Array::from(vec![self.lengths.base])),
            Arc::new(UInt32Array::from(vec![self.lengths.stride])),
        ];
        Ok(RecordBatch::try_new(schema(), columns)?)
    }

    /// Reads a batch that has the [`schema`], and whose values may be damaged.
    pub(super) fn of_batch(batch: Option<&RecordBatch>, form: Form) -> Result<Self> {
        let batch = batch.filter(|batch| batch.num_rows() == 1);
        let batch = batch.ok_or_else(|| Error::invalid("the codebook must have exactly one row"))?;
        let integer = |column: &str| batch[column].as_primitive::<UInt32Type>().value(0);
        let codebook = Self {
            mean: list_in::<Float32Type>(batch, "mean"),
            step: batch["step"].as_primitive::<Float32Type>().value(0),
            centroids: list_in::<Int8Type>(batch, "centroids"),
            token_ids: list_in::<Int64Type>(batch, "token_ids"),
            codewords: list_in::<Int8Type>(batch, "codewords"),
            trained_length: batch["trained_length"].as_primitive::<Float32Type>().value(0),
            gains: list_in::<Float32Type>(batch, "gains"),
            scales: list_in::<Float32Type>(batch, "scales"),
            lengths: Lengths { base: integer("length_base"), stride: integer("length_stride") },
        };
        let Self { mean, step, centroids, codewords, trained_length, gains, scales, .. } = &codebook;
        let centroid_count = (centroids.len() / form.dimension).clamp(1, MOST_CENTROIDS);
        for (column, found, expected) in [
            ("mean", mean.len(), form.dimension),
            ("centroids", centroids.len(), centroid_count * form.dimension),
            ("codewords", codewords.len(), CHOICES * form.padded()),
            ("gains", gains.len(), CHOICES),
            ("scales", scales.len(), CHOICES),
        ] {
            if found != expected {
                return Err(Error::invalid(format!("the codebook has {found} values in {column}, not {expected}")));
            }
        }
        if !mean.iter().chain(gains).chain(scales).chain([step, trained_length]).all(|value| value.is_finite()) {
            return Err(Error::invalid("the codebook holds NaN or an infinity"));
        }
        Ok(codebook)
    }
}
