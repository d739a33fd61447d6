//! Read, write and verify MVR-Data packages: raw content, token vectors and relevance judgments in Apache Arrow,
//! under checked IDs and one checksum.
//!
//! Start with [`DatasetPackage`] to write a package or look objects up, [`DataReader`] to scan its tables,
//! and [`validate`] or [`Checksum`] to check it. Items hidden from this documentation are not part of the API.

#[cfg(not(all(unix, target_endian = "little")))]
compile_error!("MVR-Data needs a little-endian Unix system");

mod checksum;
mod digests;
mod disk;
mod error;
mod files;
mod format;
mod inspect;
mod keys;
mod limits;
mod numbers;
mod package;
mod parallel;
mod progress;
mod read;
mod shard;
mod text;
mod validate;
mod write;

pub use checksum::Checksum;
pub use error::{Error, ErrorKind, Result};
pub use format::{
    EmbeddedObjectSchema, GroundTruthSchema, Manifest, PackageKind, RawObjectSchema, RuleCode, Severity, TableRole,
    VectorConfig, VectorDtypes,
};
pub use numbers::{Element, Matrix};
pub use package::{BatchAppender, DataTable, DatasetPackage, ManifestSource};
pub use progress::{Progress, Stage};
pub use read::{BatchReader, Component, DataReader, ObjectVectors, Qrels, RawObject, Table, TableInfo};
pub use validate::{Issue, ValidateOptions, ValidationReport, validate};
pub use write::{Compression, JudgmentOptions, NewComponent, Vectors, WriterOptions};
pub use {arrow_array, arrow_buffer, arrow_schema, half};

/// For the other MVR-Data crates. Anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::checksum::{Hasher, Tree, parse_list, sha256, sha256_each, stored_digest, verify_knowing};
    pub use crate::error::{InFile, without_panic};
    pub use crate::format::{media, names, rows};
    pub use crate::keys::KeyIndex;
    pub use crate::numbers::{Number, ValueFaults, convert, widen};
    pub use crate::parallel::{locked, on_all_cores};
    pub use crate::read::{QrelsBuilder, choose_split};
    pub use crate::shard::{Shard, expanded_size, map_file};
    pub use crate::text::{counted, listed, numeric_order, printable, quoted};
    pub use crate::write::{NestedVectors, Staging, flatten, normalise, sibling_name, text_column};

    pub mod disk {
        pub use crate::disk::*;
    }
    pub mod files {
        pub use crate::files::*;
    }
    pub mod inspect {
        pub use crate::inspect::*;
    }
    pub mod limits {
        pub use crate::limits::*;
    }
    pub mod progress {
        pub use crate::progress::*;
    }
}
