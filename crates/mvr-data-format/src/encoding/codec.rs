//! An encoding that is ready for one table.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use arrow_array::{Array, FixedSizeListArray, Float32Array, LargeListArray, RecordBatch};
use arrow_buffer::{MutableBuffer, OffsetBuffer};
use arrow_schema::{DataType, Schema, SchemaRef};

use super::{
    CoarseQuantizer, Encoding, Integers, ObjectValues, Parameters, Quantization, TableEncoding, Trained, TrainingSet,
};
use crate::error::{Error, Result, RuleCode};
use crate::numbers::{Dtype, Matrix};
use crate::rows::VectorColumn;
use crate::{EmbeddedObjectSchema, item};

/// Encodes and decodes one table's vectors. The default is for plain vectors, and changes nothing. Clones are cheap.
#[derive(Debug, Clone, Default)]
pub struct Codec(Option<Arc<Loaded>>);

#[derive(Debug)]
struct Loaded {
    declared: TableEncoding,
    /// A batch never changes, so a panic cannot leave it half written.
    codebook: AssertUnwindSafe<Option<RecordBatch>>,
    encoding: Box<dyn Encoding>,
}

impl Codec {
    /// The codec of a table, given its codebook if its encoding has one.
    pub fn new(declared: &TableEncoding, codebook: Option<RecordBatch>) -> Result<Self> {
        let Some(quantization) = declared.quantization() else { return Ok(Self::default()) };
        if codebook.as_ref().map(RecordBatch::schema_ref) != declared.codebook_schema() {
            return Err(Error::invalid(format!("the codebook does not have the schema that {quantization} needs")));
        }
        let trained = Trained { parameters: declared.parameters().clone(), codebook };
        let encoding = (quantization.load)(declared.decoded().dimension, &trained).map_err(corrupt)?;
        let loaded = Loaded { declared: declared.clone(), codebook: AssertUnwindSafe(trained.codebook), encoding };
        Ok(Self(Some(Arc::new(loaded))))
    }

    /// Trains a codec on a table's objects, with the parameters that the user has `chosen`.
    pub fn train(quantization: Quantization, chosen: &Parameters, objects: &mut dyn TrainingSet) -> Result<Self> {
        let Trained { parameters, codebook } = (quantization.train)(objects, chosen)?;
        Self::new(&TableEncoding::quantized(quantization, objects.dimension(), parameters)?, codebook)
    }

    /// The table's encoding, or `None` for plain vectors.
    pub fn quantized(&self) -> Option<&TableEncoding> {
        Some(&self.0.as_ref()?.declared)
    }

    /// Whether the stored values are the vectors.
    pub fn is_plain(&self) -> bool {
        self.0.is_none()
    }

    /// The table's codebook, if it has one.
    pub fn codebook(&self) -> Option<&RecordBatch> {
        self.0.as_ref()?.codebook.as_ref()
    }

    /// The centroids, if each code starts with a centroid's number in two bytes.
    pub fn coarse_quantizer(&self) -> Option<&CoarseQuantizer> {
        self.0.as_ref()?.encoding.coarse_quantizer()
    }

    /// How search can take stored values of this dtype as 8-bit integers, if it can.
    pub fn as_integers(&self, stored: Dtype) -> Option<Integers> {
        let integers = self.0.as_ref().map_or(Some(Integers::Scaled(1.0)), |loaded| loaded.encoding.as_integers());
        integers.filter(|integers| *integers == Integers::SignBits || stored == Dtype::I8)
    }

    /// Appends the codes of some objects' values. Plain vectors have no codes, and are an error.
    pub fn encode(&self, objects: &[ObjectValues<'_>], codes: &mut MutableBuffer) -> Result<()> {
        let loaded = self.0.as_ref().ok_or_else(|| Error::invalid("plain vectors have no codes"))?;
        // It does not stop early within an object, so that it vectorises.
        let are_finite = |values: &[f64]| values.iter().fold(true, |are_all, value| are_all & value.is_finite());
        if !objects.iter().all(|object| are_finite(object.values)) {
            return Err(Error::invalid("it holds NaN or an infinity"));
        }
        loaded.encoding.encode(objects, codes)
    }

    /// The vectors that a whole object's `stored` values stand for: those themselves if they are plain, or else float32
    /// values in `scratch`.
    #[inline]
    pub fn decode<'a>(&self, stored: Matrix<'a>, scratch: &'a mut Vec<f32>) -> Result<Matrix<'a>> {
        let Some(loaded) = &self.0 else { return Ok(stored) };
        scratch.resize(stored.rows() * loaded.declared.decoded().dimension, 0.0);
        self.decode_into(stored, scratch)
    }

    /// Does what [`Self::decode`] does, with room for exactly the object's decoded values.
    pub fn decode_into<'a>(&self, stored: Matrix<'a>, room: &'a mut [f32]) -> Result<Matrix<'a>> {
        let Some(loaded) = &self.0 else { return Ok(stored) };
        let dimension = loaded.declared.decoded().dimension;
        if stored.dimension() != loaded.declared.stored().dimension || room.len() != stored.rows() * dimension {
            return Err(Error::invalid("the codes do not have the shape that their encoding gives"));
        }
        loaded.encoding.decode(stored, room).map_err(corrupt)?;
        Ok(Matrix::from_parts(bytemuck::cast_slice(room), Dtype::F32, dimension))
    }

    /// The schema of a table's decoded rows, given the schema of its shards.
    pub fn decoded_schema(&self, stored: &SchemaRef) -> Result<SchemaRef> {
        let Some(declared) = self.quantized() else { return Ok(stored.clone()) };
        let vectors = EmbeddedObjectSchema::make(declared.decoded().dimension, &DataType::Float32)?;
        Ok(Arc::new(Schema::new([&vectors.fields()[..], &stored.fields()[2..]].concat())))
    }

    /// The rows that a batch of stored rows stands for. Any columns after the vectors stay as they are.
    pub fn decode_batch(&self, stored: RecordBatch) -> Result<RecordBatch> {
        let Some(loaded) = &self.0 else { return Ok(stored) };
        let schema = self.decoded_schema(stored.schema_ref())?;
        let column = VectorColumn::of(&stored)?;
        let objects = (0..stored.num_rows()).map(|row| column.matrix(row));
        let dimension = loaded.declared.decoded().dimension;
        let mut values = vec![0.0; objects.clone().map(|codes| codes.rows()).sum::<usize>() * dimension];
        let mut start = 0;
        for codes in objects.clone() {
            let end = start + codes.rows() * dimension;
            self.decode_into(codes, &mut values[start..end])?;
            start = end;
        }
        let values = Arc::new(Float32Array::from(values));
        // The schema was made, so the dimension fits.
        let vectors = FixedSizeListArray::try_new(item(DataType::Float32), dimension as i32, values, None)?;
        let offsets = OffsetBuffer::from_lengths(objects.map(|codes| codes.rows()));
        let lists = LargeListArray::try_new(item(vectors.data_type().clone()), offsets, Arc::new(vectors), None)?;
        let mut columns = stored.columns().to_vec();
        columns[1] = Arc::new(lists);
        Ok(RecordBatch::try_new(schema, columns)?)
    }
}

impl PartialEq for Codec {
    /// Whether equal stored values stand for equal vectors.
    fn eq(&self, other: &Self) -> bool {
        self.quantized() == other.quantized() && self.codebook() == other.codebook()
    }
}

/// An encoding's refusal of a code or codebook, as a broken rule.
fn corrupt(error: Error) -> Error {
    Error::broken(RuleCode::ShardCorrupt, error.message())
}
