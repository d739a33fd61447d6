//! Read, write and verify MVR-Data packages: raw content, token vectors and relevance judgments in Apache Arrow,
//! under checked IDs and one checksum.
//!
//! Start with [`DatasetPackage`] to write a package or look objects up, [`DataReader`] to scan its tables,
//! and [`validate()`] or [`Checksum`] to check it. The modules hold what a tool of your own may need, such as
//! [`storage::Storage`], to read packages from a place of your choice.

#[cfg(not(all(unix, target_endian = "little")))]
compile_error!("MVR-Data needs a little-endian Unix system");

pub mod checksum;
pub mod index;
pub mod inspect;
pub mod options;
mod package;
pub mod pooling;
pub mod progress;
pub mod read;
pub mod shard;
pub mod storage;
pub mod threads;
pub mod validate;
pub mod write;

pub use arrow_array;
pub use arrow_buffer;
pub use arrow_schema;
pub use error::{Allow, Doubt, Error, ErrorKind, Note, Notice, NoticeCode, Result, RuleCode, Severity};
pub use format::{
    EmbeddedObjectSchema, GroundTruthSchema, Manifest, PackageKind, Provenance, RawObjectSchema, TableRole, Tokens,
    VectorConfig, VectorDtypes, cpu, error, limits, numbers, spelling, text,
};
pub use half;
pub use index::{Labels, Qrels};
pub use inspect::{Bytes, Distribution, HistogramBin, Summary, TableSummary, inspect};
pub use mvr_data_format as format;
pub use numbers::{Element, Matrix};
pub use package::{
    BatchAppender, Checksum, DataTable, DatasetPackage, ManifestSource, Report, add_index, add_index_with_vectors,
    add_side_tables,
};
pub use progress::{Progress, Stage};
pub use read::{
    BatchReader, Component, DataReader, LoadManifest, ObjectVectors, PackageSource, RawObject, Table, TableInfo,
};
pub use shard::Compression;
pub use validate::{Difference, Examples, Issue, TableDifference, ValidateOptions, ValidationReport, diff, validate};
pub use write::{EarlierPackage, JudgmentOptions, NewComponent, Vectors, WriterOptions};
