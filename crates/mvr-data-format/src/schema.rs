//! The canonical schemas, and how another differs from one.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};

use super::VectorDtypes;
use crate::error::{Error, Result};
use crate::text::listed;

pub(super) fn required(name: &str, data_type: DataType) -> Field {
    Field::new(name, data_type, false)
}

fn text(name: &str) -> Field {
    required(name, DataType::Utf8)
}

/// The child field of a canonical list of `data_type`.
pub fn item(data_type: DataType) -> FieldRef {
    Arc::new(required("item", data_type))
}

/// The fields of a Raw object's component.
pub fn component_fields() -> Fields {
    ["component_id", "modality", "media_type", "payload_uri"].into_iter().map(text).collect()
}

/// The schema of a pack of payloads.
pub fn pack_schema() -> SchemaRef {
    let fields = [required("digest", DataType::FixedSizeBinary(32)), required("data", DataType::LargeBinary)];
    Arc::new(Schema::new(fields.to_vec()))
}

/// The schema of `base` and `query` in a Raw package.
#[derive(Debug)]
pub struct RawObjectSchema;

impl RawObjectSchema {
    /// An ID and a list of components.
    pub fn make() -> SchemaRef {
        let components = DataType::List(item(DataType::Struct(component_fields())));
        Arc::new(Schema::new(vec![text("object_id"), required("components", components)]))
    }
}

/// The schema of `base` and `query` in an Embedded package.
#[derive(Debug)]
pub struct EmbeddedObjectSchema;

impl EmbeddedObjectSchema {
    /// An ID and a list of vectors, each of `dimension` values of `dtype`.
    pub fn make(dimension: usize, dtype: &DataType) -> Result<SchemaRef> {
        VectorDtypes::name(dtype)?;
        let size = i32::try_from(dimension).ok().filter(|&size| size > 0);
        let size = size.ok_or_else(|| Error::invalid(format!("a dimension is 1 to {}, not {dimension}", i32::MAX)))?;
        let vectors = DataType::LargeList(item(DataType::FixedSizeList(item(dtype.clone()), size)));
        Ok(Arc::new(Schema::new(vec![text("object_id"), required("vectors", vectors)])))
    }
}

/// The schema of `ground_truth`.
#[derive(Debug)]
pub struct GroundTruthSchema;

impl GroundTruthSchema {
    /// A query, an object, a label, and where the judgment belongs.
    pub fn make() -> SchemaRef {
        Arc::new(Schema::new(vec![
            text("query_id"),
            text("object_id"),
            required("relevance", DataType::Int16),
            text("split_type"),
            text("judgment_source"),
            text("pool_id"),
        ]))
    }
}

/// The first way in which `found` is not `expected`. The names of lists' children do not count.
pub fn schema_difference(found: &Schema, expected: &Schema) -> Option<String> {
    fields_difference(found.fields(), expected.fields(), "")
        .or_else(|| (!found.metadata().is_empty()).then(|| "the schema has metadata, but must have none".into()))
}

fn fields_difference(found: &Fields, expected: &Fields, prefix: &str) -> Option<String> {
    let names = |fields: &Fields| fields.iter().map(|field| format!("{prefix}{}", field.name())).collect::<Vec<_>>();
    if names(found) != names(expected) {
        return Some(format!("the fields are {}, but must be {}", listed(names(found)), listed(names(expected))));
    }
    let mut pairs = found.iter().zip(expected).zip(names(expected));
    pairs.find_map(|((found, expected), name)| field_difference(found, expected, &name))
}

fn field_difference(found: &Field, expected: &Field, name: &str) -> Option<String> {
    use DataType::{FixedSizeList, LargeList, List, Struct};
    let child = format!("{name}[]");
    let type_difference = match (found.data_type(), expected.data_type()) {
        (List(found), List(expected)) | (LargeList(found), LargeList(expected)) => {
            field_difference(found, expected, &child)
        }
        (FixedSizeList(_, found), FixedSizeList(_, expected)) if found != expected => {
            Some(format!("{name} has dimension {found}, but the manifest says {expected}"))
        }
        (FixedSizeList(found, _), FixedSizeList(expected, _)) => field_difference(found, expected, &child),
        (Struct(found), Struct(expected)) => fields_difference(found, expected, &format!("{name}.")),
        (found, expected) => (found != expected).then(|| format!("{name} is {found}, but must be {expected}")),
    };
    type_difference
        .or_else(|| found.is_nullable().then(|| format!("{name} is nullable, but must not be")))
        .or_else(|| (!found.metadata().is_empty()).then(|| format!("{name} has metadata, but must have none")))
}
