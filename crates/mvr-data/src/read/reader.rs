//! An opened package.

use std::path::Path;
use std::sync::{Arc, Mutex};

use arrow_schema::SchemaRef;
use once_cell::race::OnceBox;

use super::layout::Listing;
use super::payloads::PackIndex;
use super::row_finder::RowFinder;
use super::stored_index::{IndexState, StoredKeys};
use super::tokens::TokenState;
use super::verified::VerifyingReader;
use super::{BatchReader, Table, list_shards};
use crate::error::{Error, Result, RuleCode};
use crate::format::index::KeyedTable;
use crate::format::names::{Digest, PACKS, SET_ASIDE};
use crate::format::{GroundTruthSchema, Manifest, TableRole, pack_schema};
use crate::index::KeyIndex;
use crate::read::read_manifest;
use crate::shard::{Compression, Shard};
use crate::storage::PackageFiles;
use crate::threads::PerProcess;
use crate::{checksum, progress};

/// A table's schema and files.
#[derive(Debug, Clone, PartialEq)]
pub struct TableInfo {
    /// The canonical schema.
    pub schema: SchemaRef,
    /// The shards, relative to the root, in numeric order. One that is listed in `checksums.sha256` but lost is
    /// among them, so that a lost table never looks empty.
    pub shards: Vec<String>,
}

/// Reads a package's tables without copying them. Clones are cheap, and can be shared between threads.
///
/// Reading a table is an error if its shards are not those that `checksums.sha256` lists. The other tables stay
/// readable. Their bytes are not verified.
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
    files: PackageFiles,
    manifest: Manifest,
    /// What the package was sealed with when it was opened.
    digest: Option<Digest>,
    tables: [OpenedTable; 3],
    /// The Arrow files in `checksums.sha256`. They are read on first use, since loose payloads make that list long.
    listed_shards: OnceBox<Vec<String>>,
    pub(super) packs: OnceBox<PackIndex>,
    pub(super) index_state: OnceBox<IndexState>,
    pub(super) token_state: OnceBox<TokenState>,
    pub(super) verifying: PerProcess<Mutex<Option<VerifyingReader>>>,
}

/// A table's folder as it was found, and what has been worked out about the table since.
#[derive(Debug)]
pub(super) struct OpenedTable {
    listing: Listing,
    info: OnceBox<TableInfo>,
    rows: OnceBox<RowFinder>,
    pub(super) ids: OnceBox<KeyIndex>,
    pub(super) stored_keys: OnceBox<Option<StoredKeys>>,
}

impl OpenedTable {
    fn list(files: &PackageFiles, role: TableRole) -> Result<Self> {
        let listing = list_shards(files, role.name())?;
        Ok(Self {
            listing,
            info: OnceBox::new(),
            rows: OnceBox::new(),
            ids: OnceBox::new(),
            stored_keys: OnceBox::new(),
        })
    }
}

/// Fills `cell` once it succeeds. It takes no lock, so a fork cannot inherit a stuck one.
pub(super) fn get_or_build<T>(cell: &OnceBox<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_try_init(|| build().map(Box::new))
}

/// Reading needs no digest, so a fault in that file is left to verification.
fn readable_digest(files: &PackageFiles) -> Option<Digest> {
    checksum::stored_digest(files).ok().flatten()
}

impl DataReader {
    /// Loads the manifest and lists the tables' folders. It opens no shard and checks no checksum.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        Self::open_files(PackageFiles::local(root.as_ref())?)
    }

    /// [`Self::open`] in any storage.
    pub fn open_files(files: PackageFiles) -> Result<Self> {
        let reader = Self::from_files(files)?;
        for table in &reader.0.tables {
            table.listing.check()?;
        }
        Ok(reader)
    }

    /// As [`Self::open`] in any storage, except that a fault in a table's folder waits until that table is read.
    pub(super) fn from_files(files: PackageFiles) -> Result<Self> {
        let digest = readable_digest(&files);
        let manifest = read_manifest(&files)?;
        let tables = [
            OpenedTable::list(&files, TableRole::base())?,
            OpenedTable::list(&files, TableRole::query())?,
            OpenedTable::list(&files, TableRole::ground_truth())?,
        ];
        let opened = Opened {
            files,
            manifest,
            digest,
            tables,
            listed_shards: OnceBox::new(),
            packs: OnceBox::new(),
            index_state: OnceBox::new(),
            token_state: OnceBox::new(),
            verifying: PerProcess::new(),
        };
        Ok(Self(Arc::new(opened)))
    }

    /// This reader; or a new one if another package has taken this one's place, so that no job mixes the two.
    pub(super) fn current(&self) -> Result<Self> {
        if self.was_replaced() { Self::from_files(self.files().clone()) } else { Ok(self.clone()) }
    }

    /// Whether another package has taken this one's place since it was opened.
    pub(crate) fn was_replaced(&self) -> bool {
        readable_digest(self.files()) != self.0.digest
    }

    /// The package's folder, absolute and without links; or its address, if it is on a server.
    pub fn root_path(&self) -> &Path {
        self.0.files.root()
    }

    /// The manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    /// A table's schema and shards.
    pub fn table_info(&self, role: TableRole) -> &TableInfo {
        let table = self.opened_table(role);
        table.info.get_or_init(|| {
            // If the list cannot be read, reading the table reports that.
            let shards = table.listing.expected_shards(role.name(), self.listed_shards().unwrap_or_default());
            Box::new(TableInfo { schema: self.manifest().table_schema(role), shards })
        })
    }

    /// Starts a pass over a table.
    pub fn get_batched_scanner(&self, role: TableRole) -> Result<BatchReader> {
        let shards = self.checked_shards(role)?;
        Ok(BatchReader::new(self.files(), shards, self.manifest().table_schema(role)))
    }

    /// All of a table's batches.
    pub fn read_table(&self, role: TableRole) -> Result<Table> {
        self.get_batched_scanner(role)?.into_table()
    }

    /// The digest that the package was sealed with, in hex, if it has a `package.sha256`. It is not verified.
    pub fn stored_digest(&self) -> Result<Option<String>> {
        Ok(checksum::stored_digest(self.files())?.map(hex::encode))
    }

    pub(super) fn opened_table(&self, role: TableRole) -> &OpenedTable {
        &self.0.tables[role.index()]
    }

    fn listed_shards(&self) -> Result<&[String]> {
        let read_sorted = || {
            let mut shards = checksum::listed_shards(self.files())?;
            shards.sort_unstable();
            Ok(shards)
        };
        Ok(get_or_build(&self.0.listed_shards, read_sorted)?)
    }

    /// Refuses any of `shards` that was added after the package was sealed.
    fn require_listed(&self, shards: &[String]) -> Result<()> {
        let listed = self.listed_shards()?;
        let unlisted: Vec<_> = shards.iter().filter(|shard| listed.binary_search(shard).is_err()).collect();
        checksum::require_listed(self.files(), &unlisted)
    }

    /// Requires each of `shards` to be a regular file now.
    pub(super) fn require_present(&self, shards: &[String]) -> Result<()> {
        for shard in shards {
            if self.files().has_file(shard)? {
                continue;
            }
            if self.listed_shards()?.contains(shard) {
                return Err(checksum::lost_shard(self.files(), shard));
            }
            let gone = Error::broken(RuleCode::FileMissing, "has gone since the package was opened");
            return Err(gone.in_file(self.files().full_name(shard)));
        }
        Ok(())
    }

    /// The shards of the folder that `listing` describes, provided that none is lost or added and the layout is right.
    fn complete_shards(&self, folder: &str, listing: &Listing) -> Result<Vec<String>> {
        let shards = listing.expected_shards(folder, self.listed_shards()?);
        self.require_present(&shards)?;
        listing.check()?;
        self.require_listed(&shards)?;
        Ok(shards)
    }

    /// The packs of payloads, provided that none is lost.
    pub(super) fn pack_shards(&self) -> Result<Vec<String>> {
        self.complete_shards(PACKS, &list_shards(self.files(), PACKS)?)
    }

    /// The shards of a table with keys, provided that none is lost.
    pub(crate) fn keyed_shards(&self, table: KeyedTable) -> Result<Vec<String>> {
        match table {
            KeyedTable::Objects(role) => self.checked_shards(role),
            KeyedTable::Packs => self.pack_shards(),
        }
    }

    /// The shards that such a table has or should have.
    pub(super) fn expected_shards(&self, table: KeyedTable) -> Result<Vec<String>> {
        Ok(match table {
            KeyedTable::Objects(role) => self.table_info(role).shards.clone(),
            KeyedTable::Packs => list_shards(self.files(), PACKS)?.expected_shards(PACKS, self.listed_shards()?),
        })
    }

    /// Opens shards one after another.
    pub(super) fn open_in_turn(&self, shards: Vec<String>, schema: SchemaRef) -> impl Iterator<Item = Result<Shard>> {
        (0..shards.len()).map(move |position| {
            progress::check_cancelled()?;
            self.files().read_ahead(&mut shards[position..].iter().map(String::as_str));
            Shard::open(self.files(), &shards[position], &schema)
        })
    }

    /// How the packs of payloads are compressed, if there are any.
    pub(crate) fn pack_compression(&self) -> Result<Option<Compression>> {
        let Some(first) = self.pack_shards()?.into_iter().next() else { return Ok(None) };
        let pack = Shard::open(self.files(), &first, &pack_schema())?;
        if pack.batch_count() == 0 {
            return Ok(None);
        }
        Ok(Some(pack.batch_size(0)?.compression))
    }

    /// Finds a table's rows by number. The first call reads the index, or else the batches' headers.
    pub(super) fn row_finder(&self, role: TableRole) -> Result<&RowFinder> {
        get_or_build(&self.opened_table(role).rows, || {
            if role == TableRole::ground_truth() {
                return RowFinder::build(self.files(), self.checked_shards(role)?, GroundTruthSchema::make());
            }
            self.build_row_finder(KeyedTable::Objects(role))
        })
    }
}

impl DataReader {
    pub fn files(&self) -> &PackageFiles {
        &self.0.files
    }

    /// A table's shards, provided that none is lost. Every read of a table starts here.
    pub fn checked_shards(&self, role: TableRole) -> Result<Vec<String>> {
        self.complete_shards(role.name(), &self.opened_table(role).listing)
    }

    /// For a job that reads the whole package, so that it fails before it starts.
    pub fn require_complete(&self) -> Result<()> {
        for role in TableRole::all() {
            self.checked_shards(role)?;
        }
        self.require_present(self.listed_shards()?)
    }

    /// Whether any payloads are packed.
    pub fn has_packs(&self) -> Result<bool> {
        Ok(self.files().metadata(PACKS)?.is_some())
    }

    /// A pass over some of the shards that [`Self::checked_shards`] gave, perhaps in another process.
    pub fn scan_shards(&self, role: TableRole, shards: &[String]) -> Result<BatchReader> {
        self.require_present(shards)?;
        Ok(BatchReader::new(self.files(), shards.to_vec(), self.manifest().table_schema(role)))
    }

    /// A pass over a table, in which quantised vectors are decoded.
    pub fn scan_decoded(&self, role: TableRole) -> Result<BatchReader> {
        self.get_batched_scanner(role)?.decoding(self.coding(role)?)
    }

    /// A pass over the judgments that are set aside.
    pub fn scan_set_aside(&self) -> Result<BatchReader> {
        let is_listed = self.listed_shards()?.iter().any(|path| path == SET_ASIDE);
        let mut shards = Vec::new();
        if is_listed || self.files().metadata(SET_ASIDE)?.is_some() {
            shards.push(SET_ASIDE.to_owned());
        }
        self.require_present(&shards)?;
        self.require_listed(&shards)?;
        Ok(BatchReader::new(self.files(), shards, GroundTruthSchema::make()))
    }

    pub fn set_aside_count(&self) -> Result<usize> {
        self.scan_set_aside()?.map(|batch| Ok(batch?.num_rows())).sum()
    }

    /// Opens a table's shards in turn.
    pub fn shards(&self, role: TableRole) -> Result<impl Iterator<Item = Result<Shard>>> {
        Ok(self.open_in_turn(self.checked_shards(role)?, self.manifest().table_schema(role)))
    }

    /// Opens some of the shards that [`Self::checked_shards`] gave, in turn.
    pub fn open_shards(&self, role: TableRole, shards: &[String]) -> Result<impl Iterator<Item = Result<Shard>>> {
        self.require_present(shards)?;
        Ok(self.open_in_turn(shards.to_vec(), self.manifest().table_schema(role)))
    }

    /// A table's rows, from its batches' headers alone.
    pub fn row_count(&self, role: TableRole) -> Result<usize> {
        Ok(self.row_finder(role)?.row_count())
    }

    /// [`Self::row_count`], unless that would fetch a whole table of objects, as from a server without an index.
    pub fn known_row_count(&self, role: TableRole) -> Result<Option<usize>> {
        if role != TableRole::ground_truth() && self.files().is_remote() && !self.has_index()? {
            return Ok(None);
        }
        self.row_count(role).map(Some)
    }

    /// Starts a step of the watched work that passes over a table's rows.
    pub fn begin_pass(&self, role: TableRole, step: &'static str, unit: &'static str) -> Result<()> {
        progress::begin(step, unit, self.known_row_count(role)?.map(|rows| rows as u64));
        Ok(())
    }
}
