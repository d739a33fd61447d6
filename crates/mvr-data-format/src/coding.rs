//! Quantised vectors, and the values that they stand for.

use std::sync::Arc;

use arrow_array::{Array, FixedSizeListArray, Float32Array, LargeListArray, RecordBatch};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, SchemaRef};

use super::rows::VectorColumn;
use super::{EmbeddedObjectSchema, Manifest, Provenance, TableRole, item};
use crate::error::{Error, Result};
use crate::numbers::{Dtype, Matrix};
use crate::text::quoted;

/// How a table's stored values stand for its vectors.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Coding {
    /// They are the vectors.
    Plain,
    /// Each is multiplied by this scale.
    Scaled(f32),
    /// Each byte holds eight values, the first in its highest bit. A set bit is +1, and a clear one -1.
    Signs,
}

/// These end the name of a quantised package's scoring, so that a reader which cannot decode it does not know it.
const SCALED: &str = "/scaled-int8";
const SIGNS: &str = "/sign-bits";

impl Coding {
    /// The coding of one of an Embedded package's tables. One that this release does not know is an error.
    pub fn of(manifest: &Manifest, role: TableRole) -> Result<Self> {
        let Some(config) = manifest.vector_config() else { return Ok(Self::Plain) };
        if config.scoring.ends_with(SIGNS) {
            let not_bytes = || Error::invalid("its scoring says that it holds sign bits, and its dtype is not uint8");
            return if Dtype::of(&config.dtype)? == Dtype::U8 { Ok(Self::Signs) } else { Err(not_bytes()) };
        }
        if !config.scoring.ends_with(SCALED) {
            let Some((_, unknown)) = config.scoring.rsplit_once('/') else { return Ok(Self::Plain) };
            return Err(Error::invalid(format!(
                "its scoring says that the vectors are encoded as {}, which this release cannot decode; a later one may",
                quoted(unknown)
            )));
        }
        let scale = Provenance::of(manifest).scales.and_then(|scales| scales.get(role.name())?.as_f64());
        match scale.map(|scale| scale as f32) {
            Some(scale) if scale.is_finite() && scale > 0.0 => Ok(Self::Scaled(scale)),
            _ => Err(Error::invalid(format!("is quantised, and its manifest has lost the scale of {role}"))),
        }
    }

    /// A scoring without the ending that names a coding.
    pub fn plain_scoring(scoring: &str) -> &str {
        scoring.strip_suffix(SCALED).or(scoring.strip_suffix(SIGNS)).unwrap_or(scoring)
    }

    /// A scoring with this coding's ending in place of any other.
    pub fn scoring(self, scoring: &str) -> String {
        let ending = match self {
            Self::Plain => "",
            Self::Scaled(_) => SCALED,
            Self::Signs => SIGNS,
        };
        format!("{}{ending}", Self::plain_scoring(scoring))
    }

    /// The dimension of the vectors that stored ones of this dimension stand for.
    pub fn dimension(self, stored: usize) -> usize {
        if self == Self::Signs { stored * 8 } else { stored }
    }

    /// The vectors that `stored` stands for. Unless they are the same, they are float32 values in `scratch`.
    pub fn decode<'a>(self, stored: Matrix<'a>, scratch: &'a mut Vec<f32>) -> Matrix<'a> {
        scratch.clear();
        match self {
            Self::Plain => return stored,
            Self::Scaled(scale) if stored.dtype() == Dtype::I8 => {
                scratch.extend(stored.bytes().iter().map(|&byte| f32::from(byte as i8) * scale));
            }
            Self::Scaled(scale) => {
                scratch.extend(stored.to_float64().into_iter().map(|value| value as f32 * scale));
            }
            Self::Signs => {
                let signs_of =
                    |byte: u8| [7, 6, 5, 4, 3, 2, 1, 0].map(|bit| if byte >> bit & 1 == 1 { 1.0 } else { -1.0 });
                scratch.extend(stored.bytes().iter().flat_map(|&byte| signs_of(byte)));
            }
        }
        Matrix::from_parts(bytemuck::cast_slice(scratch), Dtype::F32, self.dimension(stored.dimension()))
    }

    /// The schema of a table's decoded rows, given that of its stored ones.
    pub fn decoded_schema(self, stored: &SchemaRef) -> Result<SchemaRef> {
        if self == Self::Plain {
            return Ok(stored.clone());
        }
        let dimension = VectorColumn::of(&RecordBatch::new_empty(stored.clone()))?.dimension();
        EmbeddedObjectSchema::make(self.dimension(dimension), &DataType::Float32)
    }

    /// The rows that a batch of stored ones stands for.
    pub fn decode_batch(self, stored: RecordBatch) -> Result<RecordBatch> {
        if self == Self::Plain {
            return Ok(stored);
        }
        let column = VectorColumn::of(&stored)?;
        let rows = 0..stored.num_rows();
        let mut values = Vec::new();
        let mut scratch = Vec::new();
        for row in rows.clone() {
            self.decode(column.matrix(row), &mut scratch);
            values.extend_from_slice(&scratch);
        }
        let dimension = i32::try_from(self.dimension(column.dimension())).map_err(Error::invalid)?;
        let vectors = FixedSizeListArray::try_new(
            item(DataType::Float32),
            dimension,
            Arc::new(Float32Array::from(values)),
            None,
        )?;
        let offsets = OffsetBuffer::from_lengths(rows.map(|row| column.matrix(row).rows()));
        let objects = LargeListArray::try_new(item(vectors.data_type().clone()), offsets, Arc::new(vectors), None)?;
        Ok(RecordBatch::try_new(
            self.decoded_schema(stored.schema_ref())?,
            vec![stored.column(0).clone(), Arc::new(objects)],
        )?)
    }
}

#[cfg(test)]
mod tests {
    use arrow_schema::DataType;

    use super::*;

    #[test]
    fn the_first_value_is_the_highest_bit() {
        let mut values = Vec::new();
        let decoded = Coding::Signs.decode(Matrix::new(&[0b1100_0001u8], 1).unwrap(), &mut values);
        assert_eq!(decoded.dimension(), 8);
        assert_eq!(values, [1.0, 1.0, -1.0, -1.0, -1.0, -1.0, -1.0, 1.0]);
    }

    #[test]
    fn a_manifest_that_cannot_be_decoded_is_refused() {
        for (coding, cause) in [(Coding::Scaled(1.0), "lost the scale of base"), (Coding::Signs, "not uint8")] {
            let manifest = Manifest::embedded("toy", 8, &DataType::Int8, &coding.scoring("chamfer")).unwrap();
            assert!(Coding::of(&manifest, TableRole::base()).unwrap_err().message().contains(cause));
        }
    }
}
