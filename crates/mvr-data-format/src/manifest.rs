//! What a package says about itself.

use std::fmt;
use std::sync::Arc;

use arrow_schema::{DataType, SchemaRef};
use serde::Serialize;
use serde_json::{Map, Value, json};
use strum::EnumString;

use super::{GroundTruthSchema, TableRole, VectorDtypes, manifest_keys};
use crate::error::{Error, ErrorKind, Result};
use crate::text::quoted;

/// What a package's objects hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_kind)]
pub enum PackageKind {
    /// Content: text, images, sound.
    Raw,
    /// Vectors.
    Embedded,
}

impl fmt::Display for PackageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

fn unknown_kind(name: &str) -> Error {
    Error::invalid(format!("{} is no kind of package; use raw or embedded", quoted(name)))
}

/// The vectors of an Embedded package.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct VectorConfig {
    /// The values in one vector.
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
    vector: Option<VectorConfig>,
    object_schema: SchemaRef,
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

    /// The same for a manifest that is in a package, so that a fault makes the package damaged.
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let keys = manifest_keys::parse(&bytes)?;
        let (vector, object_schema) = manifest_keys::check(&keys)?;
        Ok(Self(Arc::new(Parsed { bytes, keys, vector, object_schema })))
    }

    fn from_value(keys: &Value) -> Result<Self> {
        Self::from_bytes(format!("{keys:#}\n"))
    }

    fn identity(kind: PackageKind, data_name: &str) -> Value {
        json!({"format": "mvr-data", "format_version": "1.0.0", "kind": kind, "data_name": data_name, "data_version": "1"})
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

    /// A copy with a description.
    pub fn with_description(&self, description: &str) -> Result<Self> {
        self.with_key("description", description)
    }

    /// A copy with a licence.
    pub fn with_license(&self, license: &str) -> Result<Self> {
        self.with_key("license", license)
    }

    /// A copy that says where the data came from.
    pub fn with_source(&self, source: &str) -> Result<Self> {
        self.with_key("source", source)
    }

    /// A copy with the publisher's own keys.
    pub fn with_extensions(&self, extensions: Map<String, Value>) -> Result<Self> {
        self.with_key("extensions", extensions)
    }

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
        if self.0.vector.is_some() { PackageKind::Embedded } else { PackageKind::Raw }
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

    /// The vectors' shape and type, in an Embedded package.
    pub fn vector_config(&self) -> Option<&VectorConfig> {
        self.0.vector.as_ref()
    }

    /// The publisher's own keys. Provenance is under `mvr-data`.
    pub fn extensions(&self) -> Option<&Map<String, Value>> {
        self.0.keys.get("extensions")?.as_object()
    }

    /// The canonical schema of a table.
    pub fn table_schema(&self, role: TableRole) -> SchemaRef {
        if role == TableRole::ground_truth() { GroundTruthSchema::make() } else { self.0.object_schema.clone() }
    }
}
