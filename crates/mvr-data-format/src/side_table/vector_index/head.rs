//! What the index says of the whole table.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::types::{Float32Type, UInt32Type};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{DataType, Schema, SchemaRef};

use super::IndexFile;
use crate::encoding::{CoarseQuantizer, Codec};
use crate::error::Result;
use crate::flat_lists::{list_field, list_in, one_list};

/// The centroids, and the shards that the index describes.
#[derive(Debug, Clone, PartialEq)]
pub struct Head {
    /// The centroids of the table's directions.
    pub coarse: CoarseQuantizer,
    /// For each centroid, the mean length of its vectors, each as a multiple of its object's scale.
    pub lengths: ScalarBuffer<f32>,
    /// The number of rows in each shard, as they were numbered when the index was built.
    pub shard_rows: ScalarBuffer<u32>,
    /// The greatest of `lengths`.
    pub greatest_length: f32,
    /// The Euclidean length of the longest centroid, in steps.
    pub longest_centroid: f64,
}

impl Head {
    pub(super) fn new(coarse: CoarseQuantizer, lengths: ScalarBuffer<f32>, shard_rows: ScalarBuffer<u32>) -> Self {
        let square = |centroid: &[i8]| {
            centroid.iter().fold(0u32, |sum, &value| sum.wrapping_add(i32::from(value).pow(2) as u32))
        };
        let greatest_square = coarse.centroids.chunks_exact(coarse.dimension()).map(square).max().unwrap_or(0);
        let greatest_length = lengths.iter().copied().fold(0.0, f32::max);
        Self { coarse, lengths, shard_rows, greatest_length, longest_centroid: f64::from(greatest_square).sqrt() }
    }

    /// The schema of [`IndexFile::Centroids`].
    pub fn schema() -> SchemaRef {
        let own = vec![list_field("lengths", DataType::Float32), list_field("shard_rows", DataType::UInt32)];
        Arc::new(Schema::new([CoarseQuantizer::fields(), own].concat()))
    }

    /// The file's one batch. Centroids that the table's codec has are not stored twice.
    pub fn to_batch(&self, codec: &Codec) -> Result<RecordBatch> {
        let coarse = if codec.coarse_quantizer().is_some() {
            CoarseQuantizer { mean: vec![].into(), step: 0.0, centroids: vec![].into(), token_ids: vec![].into() }
        } else {
            self.coarse.clone()
        };
        let own =
            vec![one_list::<Float32Type>(self.lengths.clone())?, one_list::<UInt32Type>(self.shard_rows.clone())?];
        Ok(RecordBatch::try_new(Self::schema(), [coarse.into_columns()?, own].concat())?)
    }

    /// Reads a batch that has the schema, and whose values may be damaged.
    pub fn of_batch(batch: &RecordBatch, codec: &Codec, dimension: usize) -> Result<Self> {
        if batch.num_rows() != 1 {
            return Err(IndexFile::invalid("must have exactly one row"));
        }
        let coarse = match codec.coarse_quantizer() {
            Some(coarse) => coarse.clone(),
            None => CoarseQuantizer::of_batch(batch, dimension).map_err(|error| IndexFile::invalid(error.message()))?,
        };
        let lengths = list_in::<Float32Type>(batch, "lengths");
        if lengths.len() != coarse.count() || !lengths.iter().all(|length| (0.0..f32::INFINITY).contains(length)) {
            return Err(IndexFile::invalid("does not have a length for each centroid"));
        }
        Ok(Self::new(coarse, lengths, list_in::<UInt32Type>(batch, "shard_rows")))
    }
}
