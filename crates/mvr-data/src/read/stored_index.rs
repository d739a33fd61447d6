//! Lookups through the index that a package stores. One that describes other shards is never believed.

use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryArray, RecordBatch};
use arrow_schema::SchemaRef;

use super::DataReader;
use super::reader::get_or_build;
use super::row_finder::RowFinder;
use crate::checksum::{self, FileList, digest_of};
use crate::error::{Error, InFile, Note, Notice, Result, RuleCode};
use crate::format::Provenance;
use crate::format::index::{
    DESCRIPTION, Description, KeyEntry, KeyedTable, StoredBatch, VERSION, batches_schema, is_unchanged_by_index,
    keys_schema, pages_schema,
};
use crate::format::names::{Digest, is_within};
use crate::shard::Shard;
use crate::storage::PackageFiles;
use crate::{limits, spelling};

/// Whether a package's index can be used.
#[derive(Debug)]
pub(crate) enum IndexState {
    Absent,
    /// With the cause.
    Stale(&'static str),
    Current,
}

/// A table's sorted keys. A lookup reads one page of them.
#[derive(Debug)]
pub(super) struct StoredKeys {
    first_keys: BinaryArray,
    pages: RowFinder,
}

/// The package's `index.json`, if it has one that this release can read.
pub(crate) fn read_description(files: &PackageFiles) -> Result<Option<Description>> {
    let text = match files.read_start(DESCRIPTION, limits::LIST_BYTES.value()?) {
        Err(error) if error.code() == Some(RuleCode::LinkUnsafe) => None,
        read => read?,
    };
    let description = text.and_then(|text| serde_json::from_slice::<Description>(&text).ok());
    Ok(description.filter(|description| description.version == VERSION))
}

/// The digest, in hex, of those of a package's files that adding an index leaves as they are.
pub(crate) fn other_files_digest<'a>(files: impl Iterator<Item = (&'a str, &'a Digest)>) -> String {
    hex::encode(digest_of(files.filter(|(path, _)| is_unchanged_by_index(path))))
}

/// The error for an index that is wrong about the shards that it describes.
pub(crate) fn invalid_index(files: &PackageFiles, path: &str) -> Error {
    let message = format!("disagrees with the shards; {} builds the index again", spelling::command("index"));
    Error::broken(RuleCode::IndexInvalid, message).in_file(files.full_name(path))
}

/// An index file that has exactly one batch.
pub(crate) fn read_only_batch(files: &PackageFiles, path: &str, schema: &SchemaRef) -> Result<RecordBatch> {
    let file = Shard::open(files, path, schema)?;
    if file.batch_count() != 1 {
        return Err(invalid_index(files, path));
    }
    file.batch(0)
}

/// The number of items at the start of a sorted array that are not after `key`.
fn count_up_to(sorted: &BinaryArray, key: &[u8]) -> usize {
    let mut candidates = 0..sorted.len();
    while !candidates.is_empty() {
        let middle = candidates.start.midpoint(candidates.end);
        if sorted.value(middle) <= key {
            candidates.start = middle + 1;
        } else {
            candidates.end = middle;
        }
    }
    candidates.start
}

impl StoredKeys {
    fn load(files: &PackageFiles, table: KeyedTable) -> Result<Self> {
        let path = table.pages_file();
        let columns = read_only_batch(files, &path, &pages_schema())?;
        let pages = StoredBatch::from_columns(&columns, 1).in_file(files.full_name(&path))?;
        Ok(Self {
            first_keys: columns["first_key"].as_binary().clone(),
            pages: RowFinder::of_index(files, vec![table.keys_file()], keys_schema(table), pages),
        })
    }

    /// What the index says of `key`.
    pub(super) fn find(&self, key: &[u8]) -> Result<Option<KeyEntry>> {
        let Some(page_number) = count_up_to(&self.first_keys, key).checked_sub(1) else { return Ok(None) };
        let page = self.pages.batch(page_number)?;
        let keys = page.batch.column(0).as_binary();
        let position = count_up_to(keys, key).checked_sub(1).filter(|&position| keys.value(position) == key);
        Ok(position.map(|position| KeyEntry::at(&page.batch, position)))
    }
}

impl DataReader {
    pub(crate) fn index_state(&self) -> Result<&IndexState> {
        get_or_build(&self.0.index_state, || self.examine_index())
    }

    fn examine_index(&self) -> Result<IndexState> {
        let files = self.files();
        match files.has_file(DESCRIPTION) {
            Ok(true) => {}
            Err(error) if error.code().is_none() => return Err(error),
            _ => return Ok(IndexState::Absent),
        }
        let Some(description) = read_description(files)? else {
            return Ok(IndexState::Stale("is damaged, or from a later release"));
        };
        let mut sealed_shards = BTreeMap::new();
        checksum::visit_listed_shards(files, |shard, digest| {
            if KeyedTable::ALL.iter().any(|table| is_within(shard, table.folder())) {
                sealed_shards.insert(shard.to_owned(), hex::encode(digest));
            }
        })?;
        let of_other_shards = IndexState::Stale("describes other shards than the package has");
        if sealed_shards != description.shards {
            return Ok(of_other_shards);
        }
        for table in KeyedTable::ALL {
            let shards = self.expected_shards(table)?;
            if !shards.iter().all(|shard| sealed_shards.contains_key(shard)) {
                return Ok(of_other_shards);
            }
            if !shards.is_empty() && !table.files().iter().all(|path| files.has_file(path).unwrap_or(false)) {
                return Ok(IndexState::Stale("lacks some of its files"));
            }
        }
        Ok(IndexState::Current)
    }

    /// Finds a table's rows by number: from the index, or else from the batches' headers.
    pub(super) fn build_row_finder(&self, table: KeyedTable) -> Result<RowFinder> {
        let shards = self.keyed_shards(table)?;
        let schema = table.schema(self.manifest());
        if shards.is_empty() || !self.has_index()? {
            return RowFinder::build(self.files(), shards, schema);
        }
        let path = table.batches_file();
        let columns = read_only_batch(self.files(), &path, &batches_schema())?;
        let batches = StoredBatch::from_columns(&columns, shards.len()).in_file(self.files().full_name(&path))?;
        Ok(RowFinder::of_index(self.files(), shards, schema, batches))
    }

    /// A table's stored keys, if the package has a current index and the table has shards.
    pub(super) fn load_stored_keys(&self, table: KeyedTable) -> Result<Option<StoredKeys>> {
        if !self.has_index()? || self.expected_shards(table)?.is_empty() {
            return Ok(None);
        }
        StoredKeys::load(self.files(), table).map(Some)
    }

    /// Says why the index is not used, if the package has one that is not.
    pub(crate) fn describe_stale_index(&self) -> Result<Option<String>> {
        let IndexState::Stale(cause) = self.index_state()? else { return Ok(None) };
        Ok(Some(format!("the index {cause}, so it is not used; {} builds it again", spelling::command("index"))))
    }
}

impl DataReader {
    /// Whether the package has an index that describes its shards.
    pub fn has_index(&self) -> Result<bool> {
        Ok(matches!(self.index_state()?, IndexState::Current))
    }

    /// A note if the package has an index that is not used.
    pub fn index_warning(&self) -> Result<Option<Notice>> {
        Ok(self.describe_stale_index()?.map(|message| Notice::new(Note::IndexStale, message).in_file(self.root_path())))
    }

    /// Whether this package is the one that `digests` names, or was only indexed, converted or merged from those.
    pub fn has_content_of(&self, digests: &[String]) -> Result<bool> {
        Ok(digests == self.stored_digest()?.as_slice()
            || digests == self.digest_before_index()?.as_slice()
            || digests == Provenance::of(self.manifest()).derived_from)
    }

    /// The digest, in hex, that a verified package had before its index was added, if nothing else has changed since.
    pub fn digest_before_index(&self) -> Result<Option<String>> {
        let Some(description) = read_description(self.files())? else { return Ok(None) };
        let Some(list) = FileList::read(self.files())? else { return Ok(None) };
        let is_unchanged = other_files_digest(list.iter()) == description.other_files_digest;
        Ok(is_unchanged.then_some(description.earlier_digest))
    }
}
