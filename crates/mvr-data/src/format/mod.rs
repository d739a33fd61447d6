//! Definitions of the format. Nothing here opens a file.

mod coding;
mod dtype;
pub(crate) mod index;
mod manifest;
mod manifest_keys;
pub mod media;
pub mod names;
pub(crate) mod provenance;
mod role;
pub mod rows;
mod schema;
pub(crate) mod token_files;
mod tokens;

pub use coding::Coding;
pub use dtype::VectorDtypes;
pub use manifest::{Manifest, PackageKind, VectorConfig};
pub use provenance::Provenance;
pub use role::TableRole;
pub use schema::{EmbeddedObjectSchema, GroundTruthSchema, RawObjectSchema};
pub(crate) use schema::{component_fields, item, pack_schema, schema_difference};
pub use tokens::Tokens;
