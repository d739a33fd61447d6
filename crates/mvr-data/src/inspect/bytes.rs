//! The room that a package takes.

use rayon::prelude::*;
use serde::Serialize;

use crate::checksum::Tree;
use crate::error::Result;
use crate::format::names::{PACKAGE_DIGEST, is_within};
use crate::format::side_table::codebook::codebook_file;
use crate::format::side_table::tokens::TOKENS;
use crate::format::{PackageKind, TableRole, side_table};
use crate::progress;
use crate::read::DataReader;
use crate::threads::on_all_cores;

/// The bytes of a package's files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bytes {
    /// All the files.
    pub total: u64,
    /// An Embedded package's `base`, with its codebook.
    pub vectors: u64,
    /// The tokens of `base` and `query`.
    pub tokens: u64,
    /// The side tables that are built from the shards.
    pub indexes: u64,
}

impl Bytes {
    /// Adds up a package's files. `None` on a server, which tells a file's size only when it is fetched.
    pub fn of(package: &DataReader) -> Result<Option<Self>> {
        let files = package.files();
        if files.reads_are_costly() {
            return Ok(None);
        }
        let mut paths = Tree::of_package(files)?.files;
        paths.push(PACKAGE_DIGEST.into());
        let length_of = |path: &str| progress::check_cancelled().map(|()| files.length_hint(path).unwrap_or(0));
        let lengths: Vec<u64> = on_all_cores(|| paths.par_iter().map(|path| length_of(path)).collect())?;

        let is_embedded = package.manifest().package_kind() == PackageKind::Embedded;
        let (base, codebook) = (TableRole::base().name(), codebook_file(TableRole::base()));
        let mut bytes = Self::default();
        for (path, length) in paths.iter().zip(lengths) {
            bytes.total += length;
            if is_embedded && (is_within(path, base) || **path == codebook) {
                bytes.vectors += length;
            } else if TOKENS.has_file(path) {
                bytes.tokens += length;
            } else if side_table::ALL.iter().any(|table| table.built_by.is_some() && table.has_file(path)) {
                bytes.indexes += length;
            }
        }
        Ok(Some(bytes))
    }
}
