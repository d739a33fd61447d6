//! An opened package.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_schema::SchemaRef;
use once_cell::race::OnceBox;

use super::codebook::load_codec;
use super::keyed_rows::KeyedRows;
use super::shard_lists::{ShardLists, get_or_build};
use super::token_cursors::TokenCursors;
use super::{BatchReader, SectionCursor, Table, VectorIndex, payloads, read_manifest};
use crate::checksum::{self, FileList, VerifyingStorage, digest_of};
use crate::error::{Error, InFile, Notice, Result};
use crate::format::index::{INDEX, KeyedTable};
use crate::format::names::{Digest, FILE_LIST, PACKS, SET_ASIDE, is_rebuildable};
use crate::format::rows::components;
use crate::format::side_table::standalone::{PAYLOAD_PACKS, SET_ASIDE_JUDGMENTS};
use crate::format::side_table::vector_index::VECTOR_INDEX;
use crate::format::side_table::{self, Files, Inventory, SideTable};
use crate::format::{Codec, Contents, GroundTruthSchema, Manifest, Provenance, TableRole, pack_schema};
use crate::progress;
use crate::shard::{Compression, Shard};
use crate::storage::{PackageFiles, Storage};
use crate::threads::PerProcess;

const ROWS_READ_AHEAD: usize = 16;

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
pub struct DataReader(Arc<Opened>);

#[derive(Debug)]
struct Opened {
    lists: Arc<ShardLists>,
    contents: Contents,
    /// The digest that the package was sealed with when it was opened.
    digest: Option<Digest>,
    tables: [OpenedTable; 3],
    packs: OnceBox<KeyedRows>,
    vector_index: OnceBox<VectorIndex>,
    /// A reader that verifies each file that it opens, kept so that later jobs find the lookups that it has built.
    verifier: PerProcess<Mutex<Option<(DataReader, VerifyingStorage)>>>,
}

/// What has been worked out about a table so far.
#[derive(Debug, Default)]
struct OpenedTable {
    info: OnceBox<TableInfo>,
    rows: OnceBox<KeyedRows>,
    codec: OnceBox<Codec>,
    token_cursors: TokenCursors,
    /// Whether all its IDs have been read to find some.
    was_scanned: AtomicBool,
}

/// The digest, in hex, of the files that adding a side table to a sealed package leaves as they are.
pub(crate) fn other_files_digest<'a>(files: impl Iterator<Item = (&'a str, &'a Digest)>) -> String {
    hex::encode(digest_of(files.filter(|(path, _)| *path != FILE_LIST && !is_rebuildable(path))))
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

    /// Opens the package that a [`Storage`] of your own holds, as [`Self::open`] does a folder.
    pub fn from_storage(storage: impl Storage + 'static) -> Result<Self> {
        Self::open_files(PackageFiles::new(storage))
    }

    /// Opens the package that has these files, as [`Self::open`] does a folder.
    pub fn open_files(files: PackageFiles) -> Result<Self> {
        let reader = Self::from_files(files)?;
        reader.lists().check_layout()?;
        Ok(reader)
    }

    /// Opens a package in which a fault in a table's folder waits until that table is read.
    pub(super) fn from_files(files: PackageFiles) -> Result<Self> {
        let digest = readable_digest(&files);
        let manifest = read_manifest(&files)?;
        let lists = Arc::new(ShardLists::new(files)?);
        Ok(Self(Arc::new(Opened {
            contents: Contents::new(manifest, lists.clone()),
            lists,
            digest,
            tables: Default::default(),
            packs: OnceBox::new(),
            vector_index: OnceBox::new(),
            verifier: PerProcess::new(),
        })))
    }

    /// The reader that [`Self::verified`] gave last, with its storage.
    pub(super) fn last_verified(&self) -> &Mutex<Option<(Self, VerifyingStorage)>> {
        self.0.verifier.get_or_init(Default::default)
    }

    /// A reader for a job that reads files more than once and writes `out`. From a server, each is then fetched once,
    /// however small the cache is.
    pub fn keeping_files_beside(self, out: &Path) -> Result<Self> {
        self.files().kept_beside(out)?.map_or(Ok(self), Self::from_files)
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
        self.files().root()
    }

    /// The package's files.
    pub fn files(&self) -> &PackageFiles {
        &self.0.lists.files
    }

    pub(super) fn lists(&self) -> &ShardLists {
        &self.0.lists
    }

    /// The manifest.
    pub fn manifest(&self) -> &Manifest {
        self.0.contents.manifest()
    }

    /// What the package holds: its encodings, side tables and required features.
    pub fn contents(&self) -> &Contents {
        &self.0.contents
    }

    /// The digest that the package was sealed with, in hex, if it has a `package.sha256`. It is not verified.
    pub fn stored_digest(&self) -> Result<Option<String>> {
        Ok(checksum::stored_digest(self.files())?.map(hex::encode))
    }

    /// The digest, in hex, that a verified package had before it was indexed, if nothing else has changed since.
    pub fn digest_before_index(&self) -> Result<Option<String>> {
        self.digest_before_side_tables(|| Ok(FileList::read(self.files())?.map(|list| other_files_digest(list.iter()))))
    }

    /// The digest from before any side table was added, if [`other_files_digest`] is still what `other_files` gives.
    pub(crate) fn digest_before_side_tables(
        &self,
        other_files: impl Fn() -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        for table in side_table::ALL.iter().filter(|table| table.built_by.is_some()) {
            if let Some(description) = self.contents().side_table(table)?.description()
                && other_files()?.is_some_and(|digest| description.other_files_digest == Some(digest))
            {
                return Ok(description.earlier_digest.clone());
            }
        }
        Ok(None)
    }

    /// Whether this package is the one that `digests` names, or was only indexed, converted or merged from those.
    pub fn has_content_of(&self, digests: &[String]) -> Result<bool> {
        Ok(digests == self.stored_digest()?.as_slice()
            || digests == self.digest_before_index()?.as_slice()
            || Provenance::of(self.manifest()).is_derived_from(digests))
    }

    /// A table's schema and shards.
    pub fn table_info(&self, role: TableRole) -> &TableInfo {
        let info = || TableInfo { schema: self.manifest().table_schema(role), shards: self.lists().shards_of(role) };
        self.0.tables[role.index()].info.get_or_init(|| Box::new(info()))
    }

    /// What encodes and decodes a table's vectors. The first call reads the codebook, if there is one.
    pub fn codec(&self, role: TableRole) -> Result<&Codec> {
        get_or_build(&self.0.tables[role.index()].codec, || load_codec(self.lists(), self.contents(), role))
    }

    /// A table's shards, provided that none is lost. Every read of a table starts here.
    pub fn checked_shards(&self, role: TableRole) -> Result<Vec<String>> {
        self.shards_in(role.name())
    }

    /// The shards of a table or the packs of payloads, provided that none is lost.
    pub fn shards_in(&self, folder: &str) -> Result<Vec<String>> {
        self.lists().checked_shards(folder)
    }

    /// Requires every file of rows, so that a job which reads the whole package fails before it starts.
    pub fn require_complete(&self) -> Result<()> {
        for role in TableRole::all() {
            self.checked_shards(role)?;
        }
        self.lists().require_present(self.lists().listed()?.keys())
    }

    /// Starts a pass over a table's rows, as they are stored.
    pub fn get_batched_scanner(&self, role: TableRole) -> Result<BatchReader> {
        Ok(BatchReader::new(self.files(), self.checked_shards(role)?, self.manifest().table_schema(role)))
    }

    /// All of a table's batches.
    pub fn read_table(&self, role: TableRole) -> Result<Table> {
        let scanner = self.get_batched_scanner(role)?;
        Ok(Table { schema: scanner.schema(), batches: scanner.collect::<Result<_, _>>()? })
    }

    /// Starts a pass over some of the shards that [`Self::checked_shards`] gave, perhaps in another process.
    pub fn scan_shards(&self, role: TableRole, shards: &[String]) -> Result<BatchReader> {
        self.lists().require_present(shards)?;
        Ok(BatchReader::new(self.files(), shards.to_vec(), self.manifest().table_schema(role)))
    }

    /// Starts a pass over a table, in which quantised vectors are decoded.
    pub fn scan_decoded(&self, role: TableRole) -> Result<BatchReader> {
        self.get_batched_scanner(role)?.decoding(self.codec(role)?)
    }

    /// Starts a pass over the judgments that are set aside.
    pub fn scan_set_aside(&self) -> Result<BatchReader> {
        let is_present = self.contents().side_table(&SET_ASIDE_JUDGMENTS)?.is_present();
        let files = Vec::from_iter(is_present.then(|| SET_ASIDE.to_owned()));
        self.lists().require_present(&files)?;
        self.lists().require_listed(&files)?;
        Ok(BatchReader::new(self.files(), files, GroundTruthSchema::make()))
    }

    /// The number of judgments that are set aside.
    pub fn set_aside_count(&self) -> Result<usize> {
        self.scan_set_aside()?.map(|batch| Ok(batch?.num_rows())).sum()
    }

    /// Opens a table's shards in turn.
    pub fn shards(&self, role: TableRole) -> Result<impl Iterator<Item = Result<Shard>>> {
        Ok(Shard::open_each(self.files(), self.checked_shards(role)?, self.manifest().table_schema(role)))
    }

    /// Opens some of the shards that [`Self::checked_shards`] gave, in turn.
    pub fn open_shards(&self, role: TableRole, shards: &[String]) -> Result<impl Iterator<Item = Result<Shard>>> {
        self.lists().require_present(shards)?;
        Ok(Shard::open_each(self.files(), shards.to_vec(), self.manifest().table_schema(role)))
    }

    /// Finds a table's rows by number and by key. The first call reads the index, or else the batches' headers.
    pub(super) fn keyed_rows(&self, table: KeyedTable) -> Result<&KeyedRows> {
        let cell = match table {
            KeyedTable::Objects(role) => &self.0.tables[role.index()].rows,
            KeyedTable::Packs => &self.0.packs,
        };
        get_or_build(cell, || KeyedRows::open(self.lists(), self.contents(), table))
    }

    /// Records that all of a table's IDs are read to find some, and returns whether they were before.
    pub(super) fn mark_scanned(&self, role: TableRole) -> bool {
        self.0.tables[role.index()].was_scanned.swap(true, Ordering::Relaxed)
    }

    pub(super) fn token_cursors(&self, role: TableRole) -> &TokenCursors {
        &self.0.tables[role.index()].token_cursors
    }

    /// Whether a lookup will be quick, because an index is built or loaded.
    pub fn is_indexed(&self, role: TableRole) -> bool {
        self.0.tables[role.index()].rows.get().is_some_and(KeyedRows::is_prepared)
    }

    /// Whether a lookup waits neither for an index nor for a server.
    pub fn has_quick_lookups(&self, role: TableRole) -> bool {
        self.is_indexed(role) && !self.files().reads_are_costly()
    }

    /// The number of a table's rows, from the index or its batches' headers alone.
    pub fn row_count(&self, role: TableRole) -> Result<usize> {
        Ok(self.keyed_rows(KeyedTable::Objects(role))?.rows.row_count())
    }

    /// The number of a table's rows, unless counting would fetch objects, as from a server without an index.
    pub fn known_row_count(&self, role: TableRole) -> Result<Option<usize>> {
        if role != TableRole::ground_truth()
            && self.files().reads_are_costly()
            && !self.contents().side_table(&INDEX)?.is_unchanged_in(role.name())
        {
            return Ok(None);
        }
        self.row_count(role).map(Some)
    }

    /// Starts a step of the watched work that passes over a table's rows.
    pub fn begin_pass(&self, role: TableRole, step: &'static str, unit: &'static str) -> Result<()> {
        progress::begin(step, unit, self.known_row_count(role)?.map(|rows| rows as u64));
        Ok(())
    }

    /// A note if some section of a side table is stale, and readers do without it.
    pub fn stale_warning(&self, table: &SideTable) -> Result<Option<Notice>> {
        let Some((note, _)) = table.stale else { return Ok(None) };
        let message = self.contents().side_table(table)?.describe_stale();
        Ok(message.map(|message| Notice::new(note, message).in_file(self.root_path())))
    }

    /// Opens a shard's section of a side table that has a row for each object. `None` if it has no current one.
    pub fn open_section(&self, table: &SideTable, shard: &str) -> Result<Option<SectionCursor>> {
        let Files::PerShard { schemas, check_row } = table.files else { return Ok(None) };
        let Some(part) = self.contents().side_table(table)?.section_of(shard) else { return Ok(None) };
        let path = table.shard_file(part);
        self.lists().require_present([&path])?;
        let file = Shard::open_any(self.files(), &path, &Vec::from_iter(schemas.iter().map(|schema| schema())))?;
        Ok(Some(SectionCursor::new(file, check_row, table.invalid)))
    }

    /// Whether the package has an index that describes all its shards.
    pub fn has_index(&self) -> Result<bool> {
        Ok(self.contents().side_table(&INDEX)?.is_current())
    }

    /// A note if some of the package's index is stale.
    pub fn index_warning(&self) -> Result<Option<Notice>> {
        self.stale_warning(&INDEX)
    }

    /// The number of values in a decoded vector of `base`.
    pub(super) fn base_dimension(&self) -> Result<usize> {
        let encoding = self.manifest().encoding(TableRole::base()).in_file(self.root_path())?;
        Ok(encoding.ok_or_else(|| Error::invalid("holds no vectors").in_file(self.root_path()))?.decoded().dimension)
    }

    /// The index of vectors, if it describes any shard of `base`. The first call maps it.
    pub fn vector_index(&self) -> Result<Option<&VectorIndex>> {
        let role = TableRole::base();
        let sections = self.contents().side_table(&VECTOR_INDEX)?;
        let open = || {
            let (shards, rows) = (self.checked_shards(role)?, &self.keyed_rows(KeyedTable::Objects(role))?.rows);
            VectorIndex::open(self.files(), sections, (self.codec(role)?, self.base_dimension()?), (&shards, rows))
        };
        sections.covers_any_in(role.name()).then(|| get_or_build(&self.0.vector_index, open)).transpose()
    }

    /// A payload's bytes, whether it is loose or packed. `uri` is a component's `payload_uri`.
    pub fn read_payload(&self, uri: &str) -> Result<Buffer> {
        payloads::read(self.files(), uri, self.0.packs.get(), || self.keyed_rows(KeyedTable::Packs))
    }

    /// Says that the loose payloads of these rows of a Raw batch are about to be read.
    pub fn read_payloads_ahead(&self, batch: &RecordBatch, rows: Range<usize>) {
        let near_parts = rows.take(ROWS_READ_AHEAD).flat_map(|row| components(batch, row));
        self.files().read_ahead(&mut near_parts.map(|part| part.payload_uri));
    }

    /// Whether any payloads are packed.
    pub fn has_packs(&self) -> Result<bool> {
        Ok(self.contents().side_table(&PAYLOAD_PACKS)?.is_present())
    }

    /// How the packs of payloads are compressed, if there are any.
    pub(crate) fn pack_compression(&self) -> Result<Option<Compression>> {
        let Some(first) = self.shards_in(PACKS)?.into_iter().next() else { return Ok(None) };
        let pack = Shard::open(self.files(), &first, &pack_schema())?;
        (pack.batch_count() > 0).then(|| Ok(pack.batch_size(0)?.compression)).transpose()
    }
}
