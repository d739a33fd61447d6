//! The MVR-Data package format as code: the manifest, schemas, dtypes and encodings, and the errors that every
//! MVR-Data crate returns. Nothing here opens a file. The `mvr-data` crate reads and writes packages.

mod coding;
pub mod error;
pub mod index;
pub mod limits;
mod manifest;
mod manifest_keys;
pub mod media;
pub mod names;
pub mod numbers;
pub mod provenance;
mod role;
pub mod rows;
mod schema;
pub mod spelling;
pub mod text;
pub mod token_files;
mod tokens;
mod vector_dtypes;

pub use coding::Coding;
pub use error::{Allow, Doubt, Error, ErrorKind, Note, Notice, NoticeCode, Result, RuleCode, Severity};
pub use manifest::{Manifest, PackageKind, VectorConfig};
pub use provenance::Provenance;
pub use role::TableRole;
pub use schema::{EmbeddedObjectSchema, GroundTruthSchema, RawObjectSchema};
pub use schema::{component_fields, item, pack_schema, schema_difference};
pub use tokens::Tokens;
pub use vector_dtypes::VectorDtypes;
pub use {arrow_array, arrow_schema};
