//! An opened package.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use arrow_schema::SchemaRef;

use super::lookup::ObjectIndex;
use super::payloads::PackIndex;
use super::scanner::resolve;
use super::{BatchReader, Table, list_shards};
use crate::error::Result;
use crate::format::names::SET_ASIDE;
use crate::format::{GroundTruthSchema, Manifest, TableRole};
use crate::shard::Shard;
use crate::{checksum, files, progress};

/// A table's schema and files.
#[derive(Debug, Clone, PartialEq)]
pub struct TableInfo {
    /// The canonical schema.
    pub schema: SchemaRef,
    /// The shards, relative to the root, in numeric order.
    pub shards: Vec<String>,
}

/// Reads a package's tables without copying them. Clones are cheap, and can be shared between threads.
///
/// ```
/// use mvr_data::{DataReader, DatasetPackage, Manifest, NewComponent, TableRole};
///
/// let folder = tempfile::tempdir()?;
/// let root = folder.path().join("notes");
/// let package = DatasetPackage::create(&root, Manifest::raw("notes")?, Default::default())?;
/// package.base_table().append_object("a", &[NewComponent::text("text", "Tides follow the moon.")])?;
/// package.finish()?;
///
/// let reader = DataReader::open(&root)?;
/// assert_eq!(reader.table_info(TableRole::base()).shards, ["base/part-00000.arrow"]);
/// for batch in reader.get_batched_scanner(TableRole::base())? {
///     assert_eq!(batch?.num_rows(), 1);
/// }
/// # Ok::<(), mvr_data::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct DataReader(pub(super) Arc<Opened>);

#[derive(Debug)]
pub(super) struct Opened {
    root: PathBuf,
    manifest: Manifest,
    tables: [TableInfo; 3],
    row_counts: [OnceLock<usize>; 3],
    pub(super) objects: [OnceLock<ObjectIndex>; 2],
    pub(super) packs: OnceLock<PackIndex>,
}

/// Fills `cell` once it succeeds. No lock is held meanwhile, so a fork cannot inherit a stuck one.
pub(super) fn get_or_build<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => build().map(|value| cell.get_or_init(|| value)),
    }
}

impl DataReader {
    /// Loads the manifest and lists the tables' folders. It opens no shard and checks no checksum.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        let root = files::canonical_root(root.as_ref())?;
        let manifest = Manifest::load(&root)?;
        let [base, query, ground_truth] = TableRole::all().map(|role| -> Result<_> {
            Ok(TableInfo { schema: manifest.table_schema(role), shards: list_shards(&root, role.name())?.checked()? })
        });
        let (tables, row_counts, objects) = ([base?, query?, ground_truth?], Default::default(), Default::default());
        Ok(Self(Arc::new(Opened { root, manifest, tables, row_counts, objects, packs: OnceLock::new() })))
    }

    /// The package's folder, absolute and without links.
    pub fn root_path(&self) -> &Path {
        &self.0.root
    }

    /// The manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    /// A table's schema and shards.
    pub fn table_info(&self, role: TableRole) -> &TableInfo {
        &self.0.tables[role.index()]
    }

    /// Starts a pass over a table.
    pub fn get_batched_scanner(&self, role: TableRole) -> Result<BatchReader> {
        self.scan_shards(role, &self.table_info(role).shards)
    }

    /// All of a table's batches.
    pub fn read_table(&self, role: TableRole) -> Result<Table> {
        self.get_batched_scanner(role)?.into_table()
    }
}

#[doc(hidden)]
impl DataReader {
    /// Opens a package that is to be read whole, so that a lost last shard cannot pass unnoticed.
    pub fn open_complete(root: impl AsRef<Path>) -> Result<Self> {
        let reader = Self::open(root)?;
        checksum::missing_shards(reader.root_path())?.into_iter().next().map_or(Ok(reader), Err)
    }

    pub fn scan_shards(&self, role: TableRole, shards: &[String]) -> Result<BatchReader> {
        BatchReader::new(self.root_path(), shards, self.table_info(role).schema.clone())
    }

    pub fn scan_set_aside(&self) -> Result<BatchReader> {
        let present = files::file_type(self.root_path(), SET_ASIDE)?.map(|_| SET_ASIDE.to_owned());
        BatchReader::new(self.root_path(), present.as_slice(), GroundTruthSchema::make())
    }

    /// Maps a table's shards in turn.
    pub fn shards(&self, role: TableRole) -> Result<impl Iterator<Item = Result<Shard>>> {
        self.open_shards(role, &self.table_info(role).shards)
    }

    pub fn open_shards(&self, role: TableRole, shards: &[String]) -> Result<impl Iterator<Item = Result<Shard>>> {
        let schema = &self.table_info(role).schema;
        let open = |path: PathBuf| progress::check_cancelled().and_then(|()| Shard::open(&path, schema));
        Ok(resolve(self.root_path(), shards)?.into_iter().map(open))
    }

    /// A table's rows, from its batches' headers alone.
    pub fn row_count(&self, role: TableRole) -> Result<usize> {
        get_or_build(&self.0.row_counts[role.index()], || self.shards(role)?.map(|shard| shard?.row_count()).sum())
            .copied()
    }

    /// The digest in `package.sha256`, unverified.
    pub fn stored_digest(&self) -> Result<Option<String>> {
        Ok(checksum::stored_digest(self.root_path())?.map(hex::encode))
    }
}
