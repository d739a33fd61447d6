//! One object, as a lookup returns it.

use std::fmt;

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_schema::DataType;

use super::DataReader;
use super::row_finder::DecodedBatch;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Codec;
use crate::format::rows::{components, object_ids};
use crate::numbers::{Dtype, Element, Matrix};
use crate::text::quoted;

/// An object's vectors: a view that keeps its shard mapped, or a copy if the shard is compressed or quantised.
#[derive(Debug, Clone)]
pub struct ObjectVectors {
    values: Buffer,
    dtype: Dtype,
    dimension: usize,
}

impl ObjectVectors {
    pub(super) fn of(decoded: &DecodedBatch, row: usize) -> Result<Self> {
        let column = decoded.vectors.as_ref().ok_or_else(|| Error::invalid("the table holds no vectors"))?;
        let matrix = column.matrix(row);
        Ok(Self { values: decoded.to_kept(column.buffer(row)), dtype: matrix.dtype(), dimension: matrix.dimension() })
    }

    /// The vectors that these stored values stand for.
    pub(crate) fn decoded(self, codec: &Codec) -> Result<Self> {
        if codec.is_plain() {
            return Ok(self);
        }
        let mut values = Vec::new();
        let dimension = codec.decode(self.as_matrix(), &mut values)?.dimension();
        Ok(Self { values: Buffer::from_vec(values), dtype: Dtype::F32, dimension })
    }

    /// The number of vectors.
    pub fn rows(&self) -> usize {
        self.as_matrix().rows()
    }

    /// The values in one vector.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The type of each value.
    pub fn dtype(&self) -> DataType {
        self.dtype.arrow_type()
    }

    /// The values, vector after vector. `T` must be their [`Self::dtype`].
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        if T::DTYPE == self.dtype
            && let Ok(values) = bytemuck::try_cast_slice(&self.values)
        {
            return Ok(values);
        }
        let message = format!("the vectors are {}, not {}", self.dtype.name(), T::DTYPE.name());
        Err(Error::new(ErrorKind::WrongType, message))
    }

    /// The vectors in the form that writers take.
    pub fn as_matrix(&self) -> Matrix<'_> {
        Matrix::from_parts(&self.values, self.dtype, self.dimension)
    }
}

/// One piece of a Raw object's content.
#[derive(Clone)]
pub struct Component {
    /// The component's name within the object, such as `title`.
    pub component_id: String,
    /// `text`, `image`, `audio`, `video` or any other word.
    pub modality: String,
    /// The MIME type.
    pub media_type: String,
    /// The name of the component's bytes within the package.
    pub payload_uri: String,
    reader: DataReader,
}

impl Component {
    /// The package that holds the component.
    pub fn reader(&self) -> &DataReader {
        &self.reader
    }

    /// The component's bytes.
    pub fn read(&self) -> Result<Buffer> {
        self.reader.read_payload(&self.payload_uri)
    }

    /// The component's bytes as text. It is an error if they are not UTF-8.
    pub fn read_text(&self) -> Result<String> {
        let not_text = |_| Error::invalid(format!("component {} is not UTF-8", quoted(&self.component_id)));
        String::from_utf8(self.read()?.to_vec()).map_err(not_text)
    }
}

impl fmt::Debug for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = [&self.component_id, &self.modality, &self.media_type, &self.payload_uri];
        f.debug_tuple("Component").field(&fields).finish()
    }
}

/// An object of a Raw package.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RawObject {
    /// The object's ID.
    pub object_id: String,
    /// The object's components, in order.
    pub components: Vec<Component>,
}

impl RawObject {
    /// The object in a row of a batch that `reader` gave.
    pub fn of(reader: &DataReader, batch: &RecordBatch, row: usize) -> Self {
        let components = components(batch, row).map(|part| Component {
            component_id: part.component_id.into(),
            modality: part.modality.into(),
            media_type: part.media_type.into(),
            payload_uri: part.payload_uri.into(),
            reader: reader.clone(),
        });
        Self { object_id: object_ids(batch).value(row).into(), components: components.collect() }
    }

    /// The components of modality `text`, in order, joined by one space.
    pub fn text(&self) -> Result<String> {
        let texts = self.components.iter().filter(|part| part.modality == "text").map(Component::read_text);
        let texts = texts.collect::<Result<Vec<_>>>();
        Ok(texts.map_err(|error| error.in_object(&self.object_id))?.join(" "))
    }
}
