//! One table's encoding, as a manifest declares it.

use std::fmt;

use arrow_schema::SchemaRef;
use serde::Serialize;
use serde_json::Value;

use super::{Layout, Parameters, Quantization};
use crate::VectorDtypes;
use crate::error::{Error, Result};
use crate::numbers::{Dtype, Shape};
use crate::text::quoted;

const PLAIN: &str = "plain";

/// How one table stores its vectors. It serialises as an entry of a manifest's `vector.encodings`.
#[derive(Debug, Clone, PartialEq)]
pub struct TableEncoding {
    quantization: Option<Quantization>,
    parameters: Parameters,
    dimension: usize,
    layout: Layout,
}

impl TableEncoding {
    /// Vectors that are stored as they are.
    pub fn plain(shape: Shape) -> Self {
        let layout = Layout { code: shape, codebook: None };
        Self { quantization: None, parameters: Parameters::new(), dimension: shape.dimension, layout }
    }

    /// Quantised vectors of `dimension` values. It is an error if the encoding cannot use these parameters.
    pub fn quantized(quantization: Quantization, dimension: usize, parameters: Parameters) -> Result<Self> {
        refuse_unknown(&parameters, quantization.traits().parameters)?;
        let layout = (quantization.layout)(dimension, &parameters)?;
        Ok(Self { quantization: Some(quantization), parameters, dimension, layout })
    }

    /// Reads an entry of `vector.encodings`, for decoded vectors of this shape.
    pub(crate) fn from_entry(entry: &Value, decoded: Shape) -> Result<Self> {
        let mut parameters = entry.as_object().cloned().unwrap_or_default();
        let Some(Value::String(name)) = parameters.shift_remove("name") else {
            return Err(Error::invalid("must be an object with a name"));
        };
        if name != PLAIN {
            return Self::quantized(name.parse()?, decoded.dimension, parameters);
        }
        refuse_unknown(&parameters, &["dtype"])?;
        let Some(dtype) = parameters.get("dtype") else { return Ok(Self::plain(decoded)) };
        let dtype = Dtype::of(&VectorDtypes::parse(dtype.as_str().unwrap_or_default())?)?;
        Ok(Self::plain(Shape { dtype, ..decoded }))
    }

    /// This encoding with codes of another dtype, which a manifest of version 1 may give.
    pub(crate) fn with_code_dtype(mut self, dtype: Dtype) -> Self {
        self.layout.code.dtype = dtype;
        self
    }

    /// The quantisation, or `None` for plain vectors.
    pub fn quantization(&self) -> Option<Quantization> {
        self.quantization
    }

    /// The quantisation's parameters.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// The shape of a vector or code in the table's shards.
    pub fn stored(&self) -> Shape {
        self.layout.code
    }

    /// The shape of a vector as lookups give it. Quantised vectors decode to float32.
    pub fn decoded(&self) -> Shape {
        match self.quantization {
            Some(_) => Shape { dtype: Dtype::F32, dimension: self.dimension },
            None => self.stored(),
        }
    }

    /// The schema of the table's codebook, if it has one.
    pub fn codebook_schema(&self) -> Option<&SchemaRef> {
        self.layout.codebook.as_ref()
    }

    /// Whether the stored values are the vectors' own, perhaps rounded. Otherwise a code of zeros is no padding.
    pub fn stores_values(&self) -> bool {
        self.quantization.is_none_or(|quantization| quantization.traits().is_rounding)
    }
}

/// A parameter may change what the codes stand for, so one that this release does not know is never ignored.
fn refuse_unknown(parameters: &Parameters, known: &[&str]) -> Result<()> {
    let unknown = parameters.keys().find(|key| !known.contains(&key.as_str()));
    unknown.map_or(Ok(()), |key| Err(Error::invalid(format!("has the unknown parameter {}", quoted(key)))))
}

impl Serialize for TableEncoding {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(quantization) = self.quantization else {
            return serializer.collect_map([("name", PLAIN), ("dtype", self.stored().dtype.name())]);
        };
        let name = ("name".to_owned(), Value::from(quantization.name()));
        serializer.collect_map([name].into_iter().chain(self.parameters.clone()))
    }
}

impl fmt::Display for TableEncoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.quantization.map_or(self.stored().dtype.name(), Quantization::name))?;
        self.parameters.iter().try_for_each(|(key, value)| write!(f, ", {key} {value}"))
    }
}
