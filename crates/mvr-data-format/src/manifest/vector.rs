//! A manifest's key `vector`, and the encodings of `base` and `query`.

use arrow_schema::{DataType, SchemaRef};
use serde::Serialize;
use serde_json::{Value, json};

use super::keys::{Keys, Version, check_optional, invalid, non_empty, required_features, wrong_value};
use crate::error::Result;
use crate::numbers::{Dtype, Shape};
use crate::{EmbeddedObjectSchema, Quantization, TableEncoding, TableRole, VectorDtypes, inferred};

/// An Embedded package's key `vector`, as its manifest has it.
///
/// For a quantised package, it describes the codes in format version 1, and the decoded vectors in version 2.
/// [`Manifest::encoding`](crate::Manifest::encoding) gives both for either.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct VectorConfig {
    /// The number of values in one vector.
    pub dimension: usize,
    /// The type of each value.
    #[serde(serialize_with = "dtype_name")]
    pub dtype: DataType,
    /// How the publisher scores objects; `chamfer` is MaxSim over dot products.
    pub scoring: String,
}

fn dtype_name<S: serde::Serializer>(dtype: &DataType, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(VectorDtypes::name(dtype).map_err(serde::ser::Error::custom)?)
}

/// What a manifest says of its vectors.
#[derive(Debug)]
pub(super) struct Vectors {
    pub(super) config: VectorConfig,
    /// The scoring of the decoded vectors.
    pub(super) scoring: String,
    /// `base` and `query`.
    pub(super) tables: [VectorTable; 2],
}

#[derive(Debug)]
pub(super) struct VectorTable {
    pub(super) stored: Shape,
    pub(super) schema: SchemaRef,
    /// A package of version 1 opens even if its vectors cannot be decoded, so that its codes can be read.
    pub(super) encoding: Result<TableEncoding>,
}

impl Vectors {
    pub(super) fn read(keys: &Keys, version: Version) -> Result<Self> {
        let value = keys.get("vector");
        let vector = value.and_then(Value::as_object).ok_or_else(|| wrong_value("vector", "an object", value))?;
        let dtype = VectorDtypes::parse(non_empty(vector, "vector.dtype")?)
            .map_err(|error| invalid(format!("key \"vector.dtype\": {error}")))?;
        let value = vector.get("dimension");
        let dimension = value.and_then(Value::as_u64).filter(|size| (1..=i32::MAX as u64).contains(size));
        let dimension =
            dimension.ok_or_else(|| wrong_value("vector.dimension", "an integer from 1 to 2147483647", value))?;
        let shape = Shape { dtype: Dtype::of(&dtype)?, dimension: dimension as usize };
        let scoring = non_empty(vector, "vector.scoring")?;

        let table = |role| -> Result<_> {
            let (stored, encoding) = if version == Version::One {
                (shape, inferred::encoding(keys, shape, scoring, role))
            } else {
                let encoding = declared_encoding(keys, vector, shape, role)?;
                (encoding.stored(), Ok(encoding))
            };
            let schema = EmbeddedObjectSchema::make(stored.dimension, &stored.dtype.arrow_type()).map_err(invalid)?;
            Ok(VectorTable { stored, schema, encoding })
        };
        Ok(Self {
            config: VectorConfig { dimension: shape.dimension, dtype, scoring: scoring.into() },
            scoring: if version == Version::One { inferred::bare_scoring(scoring) } else { scoring }.into(),
            tables: [table(TableRole::base())?, table(TableRole::query())?],
        })
    }
}

/// A table's encoding in version 2. One without an entry is plain.
fn declared_encoding(keys: &Keys, vector: &Keys, decoded: Shape, role: TableRole) -> Result<TableEncoding> {
    check_optional(vector, "vector.encodings", "an object", Value::is_object)?;
    let Some(entry) = vector.get("encodings").and_then(|entries| entries.get(role.name())) else {
        return Ok(TableEncoding::plain(decoded));
    };
    let encoding = TableEncoding::from_entry(entry, decoded)
        .map_err(|error| invalid(format!("key \"vector.encodings.{role}\": {error}")))?;
    let Some(feature) = encoding.quantization().map(Quantization::feature) else { return Ok(encoding) };
    if !required_features(keys).contains(&&*feature) {
        return Err(invalid(format!("key \"requires\" must list \"{feature}\", since {role} has that encoding")));
    }
    if decoded != encoding.decoded() {
        return Err(wrong_value("vector.dtype", "float32, to which quantised vectors decode", vector.get("dtype")));
    }
    Ok(encoding)
}

/// Gives `keys` the encodings of `base` and `query`, in the lowest version of the format that can describe them.
pub(super) fn declare(keys: &mut Value, version: Version, scoring: &str, encodings: &[TableEncoding; 2]) {
    if version == Version::Two {
        keys["format_version"] = "1.0.0".into();
        keys.as_object_mut().map(|keys| keys.shift_remove("requires"));
        keys["vector"].as_object_mut().map(|vector| vector.shift_remove("encodings"));
    }
    if inferred::describe(keys, scoring, encodings) {
        return;
    }
    let [base, query] = encodings;
    let mut features: Vec<_> = encodings.iter().filter_map(|table| Some(table.quantization()?.feature())).collect();
    features.dedup();
    let decoded = if query.quantization().is_some() { query.decoded() } else { base.decoded() };
    keys["format_version"] = "2.0.0".into();
    keys["requires"] = features.into();
    let vector = &mut keys["vector"];
    vector["dimension"] = decoded.dimension.into();
    vector["dtype"] = decoded.dtype.name().into();
    vector["scoring"] = scoring.into();
    vector["encodings"] = json!({"base": base, "query": query});
}
