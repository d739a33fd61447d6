//! Vectors whose bytes hold eight signs each. They are stored as `convert --quantize binary` stores its own.

use arrow_buffer::MutableBuffer;
use mvr_data::format::Quantization;
use mvr_data::format::encoding::ObjectValues;
use mvr_data::format::encoding::{Codec, Parameters, TableEncoding};
use mvr_data::numbers::{Dtype, convert};
use mvr_data::{Error, Manifest, Matrix, Note, Provenance, Result, TableRole, spelling};
use mvr_data_files::Notes;
use serde_json::json;

use super::options::VectorSet;

fn is_byte(dtype: Dtype) -> bool {
    matches!(dtype, Dtype::U8 | Dtype::I8)
}

fn encoding_of(bytes: usize) -> Result<TableEncoding> {
    TableEncoding::quantized(Quantization::Binary, bytes * 8, Parameters::new())
}

/// Turns the manifest of plain bytes into that of signs.
pub(super) fn declare(manifest: &Manifest, provenance: &mut Provenance) -> Result<Manifest> {
    let encoding = encoding_of(manifest.stored_shape(TableRole::base()).map_or(0, |shape| shape.dimension))?;
    provenance.transforms.push(json!({"quantize": Quantization::Binary.name()}));
    manifest.with_encodings(&[encoding.clone(), encoding])
}

/// Refuses a query that has eight values for each byte of the objects, whose files have these `dtypes`.
pub(super) fn refuse_packed_objects(
    role: TableRole,
    query: Matrix<'_>,
    dtypes: &[Dtype],
    manifest: Option<&Manifest>,
) -> Result<()> {
    let Some(&dtype) = dtypes.first().filter(|&&dtype| role == TableRole::query() && is_byte(dtype)) else {
        return Ok(());
    };
    let width_of = |role| manifest.and_then(|manifest| manifest.stored_shape(role)).map_or(0, |shape| shape.dimension);
    let width = width_of(TableRole::base());
    if query.dimension() != width * 8 || query.dimension() == width_of(role) {
        return Ok(());
    }
    let evidence = format!("has dimension {}, and the objects have {width} values of {}", width * 8, dtype.name());
    let option = spelling::switch("packed-bits");
    Err(Error::invalid(format!(
        "{evidence}, so each of their bytes seems to hold eight signs; give {option}, which stores the queries as signs too"
    )))
}

/// One object's signs.
pub(super) struct Codes {
    bytes: MutableBuffer,
    width: usize,
}

impl Codes {
    pub(super) fn matrix(&self) -> Matrix<'_> {
        Matrix::from_parts(&self.bytes, Dtype::U8, self.width)
    }
}

/// Brings each object's vectors into the stored form.
pub(super) struct Signs {
    /// The kind of byte that the user named, for files that hold bytes as wider numbers, as JSON does.
    given_dtype: Option<Dtype>,
    /// The bytes of a vector, which the first object decides.
    width: Option<usize>,
}

impl Signs {
    pub(super) fn new(set: &VectorSet, manifest: Option<&Manifest>) -> Result<Self> {
        let given_dtype = set.dtype.as_ref().map(Dtype::of).transpose()?;
        let contradicts = |what| Err(Error::invalid(format!("{} contradicts {what}", spelling::switch("packed-bits"))));
        if given_dtype.is_some_and(|dtype| !is_byte(dtype)) {
            return contradicts(format!(
                "{}, since signs are stored as bytes; leave that out",
                spelling::option("dtype")
            ));
        }
        if let Some(manifest) = manifest
            && manifest.encoding(TableRole::base())?.and_then(|own| own.quantization()) != Some(Quantization::Binary)
        {
            return contradicts("the manifest, which is never rewritten".into());
        }
        Ok(Self { given_dtype, width: None })
    }

    /// The signs of an object's packed bytes, or of a query's values.
    pub(super) fn codes_of(&mut self, role: TableRole, matrix: Matrix<'_>, notes: &Notes) -> Result<Codes> {
        let width = *self.width.get_or_insert(matrix.dimension());
        let mut bytes = MutableBuffer::new(0);
        if role == TableRole::query() && matrix.dimension() == width * 8 {
            let query = ObjectValues { values: &matrix.to_float64(), token_ids: None };
            Codec::new(&encoding_of(width)?, None)?.encode(&[query], &mut bytes)?;
            let advice = format!(
                "{} with {} scores them at full precision",
                spelling::command("search"),
                spelling::option("queries")
            );
            notes.add(Note::QueriesConverted, format!("the queries are stored as signs, as the objects are; {advice}"));
            return Ok(Codes { bytes, width });
        }
        if matrix.dimension() != width {
            let found = matrix.dimension();
            return Err(Error::invalid(format!(
                "has dimension {found}, but the first object has {width} bytes, or {} signs",
                width * 8
            )));
        }
        let dtype = self.byte_dtype(matrix.dtype())?;
        convert(matrix, dtype, &mut bytes)?;
        if dtype == Dtype::I8 {
            // Adding 128 to a byte flips its highest bit.
            bytes.iter_mut().for_each(|byte| *byte ^= 0x80);
        }
        Ok(Codes { bytes, width })
    }

    /// The kind of byte that values of this `dtype` are.
    fn byte_dtype(&self, dtype: Dtype) -> Result<Dtype> {
        Some(dtype).filter(|&dtype| is_byte(dtype)).or(self.given_dtype).ok_or_else(|| {
            let [unsigned, signed] = ["uint8", "int8"].map(|name| spelling::option_with("dtype", name));
            Error::invalid(format!(
                "holds {} values, but {} needs bytes; if they are bytes, give {unsigned} or {signed}. {} makes signs of floats",
                dtype.name(),
                spelling::switch("packed-bits"),
                spelling::command("convert")
            ))
        })
    }
}
