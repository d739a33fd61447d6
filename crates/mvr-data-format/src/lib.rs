//! The MVR-Data package format as code: the manifest, schemas, dtypes, encodings and side tables, and the errors that
//! every MVR-Data crate returns. Nothing here opens a file. The `mvr-data` crate reads and writes packages.
//!
//! [`Contents`] says what a package holds. [`encoding`] and [`side_table`] say how to add to that.

pub mod clustering;
mod contents;
pub mod cpu;
pub mod encoding;
pub mod error;
mod flat_lists;
mod inferred;
pub mod limits;
mod manifest;
pub mod media;
pub mod names;
pub mod numbers;
pub mod provenance;
mod role;
pub mod rows;
mod schema;
pub mod side_table;
pub mod spelling;
pub mod text;
mod tokens;
mod vector_dtypes;

pub use arrow_array;
pub use arrow_schema;
pub use contents::Contents;
pub use encoding::{Codec, Quantization, TableEncoding};
pub use error::{Allow, Doubt, Error, ErrorKind, Note, Notice, NoticeCode, Result, RuleCode, Severity};
pub use manifest::{Manifest, PackageKind, VectorConfig};
pub use provenance::Provenance;
pub use role::TableRole;
pub use schema::{
    EmbeddedObjectSchema, GroundTruthSchema, RawObjectSchema, component_fields, item, pack_schema, schema_difference,
};
pub use side_table::index;
pub use tokens::Tokens;
pub use vector_dtypes::VectorDtypes;
