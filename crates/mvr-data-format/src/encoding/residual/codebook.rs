//! What training finds, and its Arrow form: one row, whose columns are flat lists.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int8Type, UInt32Type};
use arrow_array::{Float32Array, RecordBatch, UInt32Array};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{DataType, Schema, SchemaRef};

use super::form::Form;
use super::lengths::Lengths;
use crate::encoding::CoarseQuantizer;
use crate::error::{Error, Result};
use crate::flat_lists::{list_field, list_in, one_list};
use crate::schema::required;

/// The entries that one byte chooses among.
pub(super) const CHOICES: usize = 256;

#[derive(Debug, Clone)]
pub(super) struct Codebook {
    pub(super) coarse: CoarseQuantizer,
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
    let own = vec![
        list_field("codewords", DataType::Int8),
        required("trained_length", DataType::Float32),
        list_field("gains", DataType::Float32),
        list_field("scales", DataType::Float32),
        required("length_base", DataType::UInt32),
        required("length_stride", DataType::UInt32),
    ];
    Arc::new(Schema::new([CoarseQuantizer::fields(), own].concat()))
}

impl Codebook {
    pub(super) fn into_batch(self) -> Result<RecordBatch> {
        let own = vec![
            one_list::<Int8Type>(self.codewords)?,
            Arc::new(Float32Array::from(vec![self.trained_length])),
            one_list::<Float32Type>(self.gains)?,
            one_list::<Float32Type>(self.scales)?,
            Arc::new(UInt32Array::from(vec![self.lengths.base])),
            Arc::new(UInt32Array::from(vec![self.lengths.stride])),
        ];
        Ok(RecordBatch::try_new(schema(), [self.coarse.into_columns()?, own].concat())?)
    }

    /// Reads a batch that has the [`schema`], and whose values may be damaged.
    pub(super) fn of_batch(batch: Option<&RecordBatch>, form: Form) -> Result<Self> {
        let batch = batch.filter(|batch| batch.num_rows() == 1);
        let batch = batch.ok_or_else(|| Error::invalid("the codebook must have exactly one row"))?;
        let integer = |column: &str| batch[column].as_primitive::<UInt32Type>().value(0);
        let codebook = Self {
            coarse: CoarseQuantizer::of_batch(batch, form.dimension)?,
            codewords: list_in::<Int8Type>(batch, "codewords"),
            trained_length: batch["trained_length"].as_primitive::<Float32Type>().value(0),
            gains: list_in::<Float32Type>(batch, "gains"),
            scales: list_in::<Float32Type>(batch, "scales"),
            lengths: Lengths { base: integer("length_base"), stride: integer("length_stride") },
        };
        let Self { codewords, trained_length, gains, scales, .. } = &codebook;
        for (column, found, expected) in [
            ("codewords", codewords.len(), CHOICES * form.padded()),
            ("gains", gains.len(), CHOICES),
            ("scales", scales.len(), CHOICES),
        ] {
            if found != expected {
                return Err(Error::invalid(format!("the codebook has {found} values in {column}, not {expected}")));
            }
        }
        if !gains.iter().chain(scales).chain([trained_length]).all(|value| value.is_finite()) {
            return Err(Error::invalid("the codebook holds NaN or an infinity"));
        }
        Ok(codebook)
    }
}
