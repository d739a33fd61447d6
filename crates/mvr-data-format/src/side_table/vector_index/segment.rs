//! The inverted lists of some consecutive objects.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::types::{Float32Type, Int8Type, UInt16Type, UInt32Type};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{DataType, Schema, SchemaRef};

use super::IndexFile;
use crate::encoding::CoarseQuantizer;
use crate::error::Result;
use crate::flat_lists::{list_field, list_in, one_list};

/// What the index says of some consecutive objects, which it numbers from 0.
#[derive(Debug, Clone, PartialEq)]
pub struct Segment {
    /// For each object, the mean length of its vectors.
    pub scales: ScalarBuffer<f32>,
    /// For each object, the value of 1 in its context.
    pub context_steps: ScalarBuffer<f32>,
    /// Object after object, the mean of what the centroids leave of its directions.
    pub contexts: ScalarBuffer<i8>,
    /// Where each centroid's list starts in `objects`, and where the last one ends.
    pub starts: ScalarBuffer<u32>,
    /// Centroid after centroid, the objects that have a vector there, in rising order.
    pub objects: ScalarBuffer<u16>,
}

impl Segment {
    /// An object's number has two bytes.
    pub const MOST_OBJECTS: usize = 1 << 16;

    /// The schema of [`IndexFile::Lists`].
    pub fn schema() -> SchemaRef {
        Arc::new(Schema::new(vec![
            list_field("scales", DataType::Float32),
            list_field("context_steps", DataType::Float32),
            list_field("contexts", DataType::Int8),
            list_field("starts", DataType::UInt32),
            list_field("objects", DataType::UInt16),
        ]))
    }

    /// The number of objects.
    pub fn object_count(&self) -> usize {
        self.scales.len()
    }

    /// The objects that have a vector at a centroid. A damaged list may be empty, or name objects beyond the segment's.
    #[inline(always)]
    pub fn list(&self, centroid: usize) -> &[u16] {
        self.objects.get(self.starts[centroid] as usize..self.starts[centroid + 1] as usize).unwrap_or_default()
    }

    /// The segment as a batch of one row.
    pub fn into_batch(self) -> Result<RecordBatch> {
        let columns = vec![
            one_list::<Float32Type>(self.scales)?,
            one_list::<Float32Type>(self.context_steps)?,
            one_list::<Int8Type>(self.contexts)?,
            one_list::<UInt32Type>(self.starts)?,
            one_list::<UInt16Type>(self.objects)?,
        ];
        Ok(RecordBatch::try_new(Self::schema(), columns)?)
    }

    /// Views a batch that has the schema, and whose values may be damaged. It checks only sizes, so it reads little.
    pub fn of_batch(batch: &RecordBatch, coarse: &CoarseQuantizer) -> Result<Self> {
        if batch.num_rows() != 1 {
            return Err(IndexFile::invalid("must have exactly one row in each batch"));
        }
        let segment = Self {
            scales: list_in::<Float32Type>(batch, "scales"),
            context_steps: list_in::<Float32Type>(batch, "context_steps"),
            contexts: list_in::<Int8Type>(batch, "contexts"),
            starts: list_in::<UInt32Type>(batch, "starts"),
            objects: list_in::<UInt16Type>(batch, "objects"),
        };
        let count = segment.object_count();
        let fits = count <= Self::MOST_OBJECTS
            && segment.context_steps.len() == count
            && segment.contexts.len() == count * coarse.dimension()
            && segment.starts.len() == coarse.count() + 1
            && segment.starts[coarse.count()] as usize == segment.objects.len();
        if fits { Ok(segment) } else { Err(IndexFile::invalid("has lists whose sizes do not fit each other")) }
    }
}
