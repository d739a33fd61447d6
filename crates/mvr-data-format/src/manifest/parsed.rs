//! A manifest that has been read and checked.

use std::sync::Arc;

use arrow_schema::{DataType, SchemaRef};
use serde::Serialize;
use serde_json::{Map, Value, json};
use strum::EnumString;

use super::keys::{self, Version};
use super::vector::{self, VectorConfig, VectorTable, Vectors};
use crate::error::{Error, ErrorKind, Result};
use crate::numbers::Shape;
use crate::text::quoted;
use crate::{GroundTruthSchema, RawObjectSchema, TableEncoding, TableRole, VectorDtypes};

/// What a package's objects hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, EnumString, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_kind)]
pub enum PackageKind {
    /// Content: text, images, sound.
    Raw,
    /// Vectors.
    Embedded,
}

fn unknown_kind(name: &str) -> Error {
    Error::invalid(format!("unknown kind of package {}; use raw or embedded", quoted(name)))
}

/// A checked `manifest.json`. One that was read keeps its bytes, which a writer copies unchanged.
///
/// ```
/// use mvr_data_format::{Manifest, arrow_schema::DataType};
///
/// let manifest = Manifest::embedded("fiqa", 128, &DataType::Float16, "chamfer")?.with_license("CC-BY-4.0")?;
/// assert_eq!(manifest.data_version(), "1");
/// assert_eq!(Manifest::from_bytes(manifest.as_bytes())?, manifest);
/// # Ok::<(), mvr_data_format::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Manifest(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    bytes: Vec<u8>,
    keys: Map<String, Value>,
    version: Version,
    /// `None` in a Raw package.
    vectors: Option<Vectors>,
}

impl PartialEq for Manifest {
    fn eq(&self, other: &Self) -> bool {
        self.0.keys == other.0.keys
    }
}

impl Manifest {
    /// Checks the JSON text of a manifest.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::parse(bytes.into()).map_err(|error| error.with_kind(ErrorKind::InvalidInput))
    }

    /// Checks the JSON text of a manifest that is in a package, where a fault is damage and not a wrong argument.
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let keys = keys::parse(&bytes)?;
        let version = keys::check(&keys)?;
        let wrong_kind = |_| keys::wrong_value("kind", "raw or embedded", keys.get("kind"));
        let vectors = match keys::non_empty(&keys, "kind")?.parse().map_err(wrong_kind)? {
            PackageKind::Raw => None,
            PackageKind::Embedded => Some(Vectors::read(&keys, version)?),
        };
        Ok(Self(Arc::new(Parsed { bytes, keys, version, vectors })))
    }

    fn from_value(keys: &Value) -> Result<Self> {
        Self::from_bytes(format!("{keys:#}\n"))
    }

    fn identity(kind: PackageKind, data_name: &str) -> Value {
        json!({
            "format": "mvr-data",
            "format_version": "1.0.0",
            "kind": kind,
            "data_name": data_name,
            "data_version": "1",
        })
    }

    /// The manifest of a Raw package, at data version `1`.
    pub fn raw(data_name: &str) -> Result<Self> {
        Self::from_value(&Self::identity(PackageKind::Raw, data_name))
    }

    /// The manifest of an Embedded package, at data version `1`. The usual `scoring` is `chamfer`.
    pub fn embedded(data_name: &str, dimension: usize, dtype: &DataType, scoring: &str) -> Result<Self> {
        let mut keys = Self::identity(PackageKind::Embedded, data_name);
        keys["vector"] = json!({"dimension": dimension, "dtype": VectorDtypes::name(dtype)?, "scoring": scoring});
        Self::from_value(&keys)
    }

    /// The value of a top-level key.
    pub fn key(&self, key: &str) -> Option<&Value> {
        self.0.keys.get(key)
    }

    /// A copy with one top-level key set.
    pub fn with_key(&self, key: &str, value: impl Into<Value>) -> Result<Self> {
        let mut keys = self.0.keys.clone();
        keys.insert(key.into(), value.into());
        Self::from_value(&keys.into())
    }

    /// A copy with another data version.
    pub fn with_data_version(&self, data_version: &str) -> Result<Self> {
        self.with_key("data_version", data_version)
    }

    /// A copy with a licence.
    pub fn with_license(&self, license: &str) -> Result<Self> {
        self.with_key("license", license)
    }

    /// A copy with the publisher's own keys.
    pub fn with_extensions(&self, extensions: Map<String, Value>) -> Result<Self> {
        self.with_key("extensions", extensions)
    }

    /// A copy of an Embedded package's manifest with these encodings for `base` and `query`.
    ///
    /// It has format version 2 only if a reader of version 1 would misread such tables.
    pub fn with_encodings(&self, encodings: &[TableEncoding; 2]) -> Result<Self> {
        let scoring = self.scoring().ok_or_else(|| Error::invalid("a Raw package has no vectors to encode"))?;
        let [base, query] = encodings.each_ref().map(|encoding| encoding.decoded().dimension);
        if base != query {
            return Err(Error::invalid(format!("base has dimension {base}, but query has {query}")));
        }
        let mut keys = self.0.keys.clone().into();
        vector::declare(&mut keys, self.0.version, scoring, encodings);
        Self::from_value(&keys)
    }

    /// Every top-level key.
    pub fn keys(&self) -> &Map<String, Value> {
        &self.0.keys
    }

    /// The file's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.0.keys.get(key)?.as_str()
    }

    /// The version of the format.
    pub fn format_version(&self) -> &str {
        self.text("format_version").unwrap_or_default()
    }

    /// Raw or Embedded.
    pub fn package_kind(&self) -> PackageKind {
        if self.0.vectors.is_some() { PackageKind::Embedded } else { PackageKind::Raw }
    }

    /// The collection's name.
    pub fn data_name(&self) -> &str {
        self.text("data_name").unwrap_or_default()
    }

    /// The collection's version.
    pub fn data_version(&self) -> &str {
        self.text("data_version").unwrap_or_default()
    }

    /// What the collection is.
    pub fn description(&self) -> Option<&str> {
        self.text("description")
    }

    /// The collection's licence.
    pub fn license(&self) -> Option<&str> {
        self.text("license")
    }

    /// Where the collection came from.
    pub fn source(&self) -> Option<&str> {
        self.text("source")
    }

    /// The key `vector` of an Embedded package.
    pub fn vector_config(&self) -> Option<&VectorConfig> {
        Some(&self.0.vectors.as_ref()?.config)
    }

    /// How an Embedded package's decoded vectors are scored.
    pub fn scoring(&self) -> Option<&str> {
        Some(&self.0.vectors.as_ref()?.scoring)
    }

    /// The features that a reader must know, all of which this release does. Version 1 has none.
    pub fn requires(&self) -> Vec<&str> {
        if self.0.version == Version::One { Vec::new() } else { keys::required_features(&self.0.keys) }
    }

    fn vector_table(&self, role: TableRole) -> Option<&VectorTable> {
        self.0.vectors.as_ref()?.tables.get(role.index())
    }

    /// How a table stores its vectors, or `None` if it holds none. It is an error if they cannot be decoded.
    pub fn encoding(&self, role: TableRole) -> Result<Option<&TableEncoding>> {
        self.vector_table(role).map(|table| table.encoding.as_ref().map_err(Error::duplicate)).transpose()
    }

    /// Whether `base` or `query` stores codes in place of vectors, in a known encoding or not.
    pub fn is_quantized(&self) -> bool {
        let is_plain =
            |role| self.encoding(role).is_ok_and(|found| found.and_then(TableEncoding::quantization).is_none());
        !TableRole::OBJECTS.into_iter().all(is_plain)
    }
    /// Whether a table's encoding has a codebook.
    pub fn needs_codebook(&self, role: TableRole) -> bool {
        matches!(self.encoding(role), Ok(Some(encoding)) if encoding.codebook_schema().is_some())
    }

    /// The shape of a vector or code in a table's shards, or `None` if the table holds no vectors.
    pub fn stored_shape(&self, role: TableRole) -> Option<Shape> {
        Some(self.vector_table(role)?.stored)
    }

    /// Whether a row of zeros in a table's shards is a vector of zeros, and not a code like any other.
    pub fn stores_values(&self, role: TableRole) -> bool {
        self.encoding(role).ok().flatten().is_none_or(TableEncoding::stores_values)
    }

    /// The publisher's own keys. Provenance is under `mvr-data`.
    pub fn extensions(&self) -> Option<&Map<String, Value>> {
        self.0.keys.get("extensions")?.as_object()
    }

    /// The canonical schema of a table's shards.
    pub fn table_schema(&self, role: TableRole) -> SchemaRef {
        match self.vector_table(role) {
            Some(table) => table.schema.clone(),
            None if role == TableRole::ground_truth() => GroundTruthSchema::make(),
            None => RawObjectSchema::make(),
        }
    }
}
