//! Read, write and verify MVR-Data packages: raw content, token vectors and relevance judgments in Apache Arrow,
//! under checked IDs and one checksum.
//!
//! Start with [`DatasetPackage`] to write a package or look objects up, [`DataReader`] to scan its tables,
//! and [`validate`] or [`Checksum`] to check it. Items hidden from this documentation are not part of the API.

#[cfg(not(all(unix, target_endian = "little")))]
compile_error!("MVR-Data needs a little-endian Unix system");

mod checksum;
mod error;
mod fork;
mod format;
mod index;
mod inspect;
#[doc(hidden)]
pub mod internal;
mod limits;
mod lock;
mod numbers;
mod package;
mod parallel;
mod progress;
mod read;
mod shard;
mod spelling;
mod storage;
mod text;
mod validate;
mod write;

pub use error::{Allow, Doubt, Error, ErrorKind, Note, Notice, NoticeCode, Result, RuleCode, Severity};
pub use format::{
    EmbeddedObjectSchema, GroundTruthSchema, Manifest, PackageKind, Provenance, RawObjectSchema, TableRole, Tokens,
    VectorConfig, VectorDtypes,
};
pub use inspect::{Distribution, HistogramBin, Summary, TableSummary, inspect};
pub use numbers::{Element, Matrix};
pub use package::{BatchAppender, Checksum, DataTable, DatasetPackage, ManifestSource};
pub use progress::{Progress, Stage};
pub use read::{BatchReader, Component, DataReader, ObjectVectors, PackageSource, Qrels, RawObject, Table, TableInfo};
pub use shard::Compression;
pub use validate::{Difference, Examples, Issue, TableDifference, ValidateOptions, ValidationReport, diff, validate};
pub use write::{JudgmentOptions, NewComponent, Vectors, WriterOptions};
pub use {arrow_array, arrow_buffer, arrow_schema, half};
