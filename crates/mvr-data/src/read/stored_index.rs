//! Lookups through the index that a package stores.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryArray, RecordBatch};
use arrow_schema::SchemaRef;
use once_cell::race::OnceBox;

use super::row_finder::RowFinder;
use super::shard_lists::get_or_build;
use crate::error::{Error, InFile, Result, RuleCode};
use crate::format::index::{KeyEntry, KeyedTable, StoredBatch, batches_schema, keys_schema, pages_schema};
use crate::format::names::{is_within, shard_index};
use crate::format::side_table::Sections;
use crate::index::KeyIndex;
use crate::shard::Shard;
use crate::spelling;
use crate::storage::PackageFiles;

/// One table's index. Its shards and rows are numbered as they were when it was built.
#[derive(Debug)]
pub(super) struct StoredIndex {
    files: PackageFiles,
    table: KeyedTable,
    /// Each shard that the index describes, in order.
    sections: Vec<Section>,
    keys: OnceBox<StoredKeys>,
}

#[derive(Debug)]
struct Section {
    rows: Range<usize>,
    /// The number that the shard has now. `None` if it has changed or gone.
    shard: Option<usize>,
}

/// A table's sorted keys. A lookup reads one page of them.
#[derive(Debug)]
pub(super) struct StoredKeys {
    first_keys: BinaryArray,
    pages: RowFinder,
}

/// The error for an index that is wrong about the shards that it describes.
pub(crate) fn invalid_index(files: &PackageFiles, path: &str) -> Error {
    let message = format!("disagrees with the shards; {} builds the index again", spelling::command("index"));
    Error::broken(RuleCode::IndexInvalid, message).in_file(files.full_name(path))
}

/// An index file that has exactly one batch.
pub(crate) fn read_only_batch(files: &PackageFiles, path: &str, schema: &SchemaRef) -> Result<RecordBatch> {
    Shard::open(files, path, schema)?.only_batch()?.ok_or_else(|| invalid_index(files, path))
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
            pages: RowFinder::new(files, vec![table.keys_file()], keys_schema(table), vec![Some(pages)])?,
        })
    }

    /// The number of the only page that can have `key`.
    fn page_of(&self, key: &[u8]) -> Option<usize> {
        count_up_to(&self.first_keys, key).checked_sub(1)
    }

    /// From a server, fetches the pages of keys that are about to be looked up.
    pub(super) fn fetch_pages_of(&self, keys: impl Iterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        self.pages.fetch_together(keys.filter_map(|key| self.page_of(key.as_ref())))
    }

    /// What the index says of `key`.
    fn find(&self, key: &[u8]) -> Result<Option<KeyEntry>> {
        let Some(page_number) = self.page_of(key) else { return Ok(None) };
        let page = self.pages.batch(page_number)?;
        let keys = page.batch.column(0).as_binary();
        let position = count_up_to(keys, key).checked_sub(1).filter(|&position| keys.value(position) == key);
        Ok(position.map(|position| KeyEntry::at(&page.batch, position)))
    }
}

/// For each shard of a table, its batches if the index describes them.
pub(super) type IndexedBatches = Vec<Option<Vec<StoredBatch>>>;

impl StoredIndex {
    /// Reads where the batches of the table's `shards` are. The keys are read on first use.
    pub(super) fn open(
        files: &PackageFiles,
        table: KeyedTable,
        shards: &[String],
        current: &Sections,
    ) -> Result<(Self, IndexedBatches)> {
        let path = table.batches_file();
        let described = current.description().into_iter().flat_map(|description| description.shards.keys());
        let section_count = described.filter(|shard| is_within(shard, table.folder())).count();
        let columns = read_only_batch(files, &path, &batches_schema())?;
        let batches = StoredBatch::from_columns(&columns, section_count).in_file(files.full_name(&path))?;

        let mut shard_of_section = vec![None; section_count];
        for (number, shard) in shards.iter().enumerate() {
            let Some(name) = current.section_of(shard) else { continue };
            let section =
                name.rsplit('/').next().and_then(shard_index).and_then(|at| shard_of_section.get_mut(at as usize));
            *section.ok_or_else(|| invalid_index(files, &path))? = Some(number);
        }
        let mut indexed = vec![None; shards.len()];
        let mut sections = Vec::new();
        let mut later = &batches[..];
        let mut first_row = 0;
        for (number, shard) in shard_of_section.into_iter().enumerate() {
            let own;
            (own, later) = later.split_at(later.partition_point(|batch| batch.shard as usize == number));
            let end_row = first_row + own.iter().map(|batch| batch.rows as usize).sum::<usize>();
            sections.push(Section { rows: first_row..end_row, shard });
            first_row = end_row;
            if let Some(shard) = shard {
                indexed[shard] = Some(own.to_vec());
            }
        }
        Ok((Self { files: files.clone(), table, sections, keys: OnceBox::new() }, indexed))
    }

    pub(super) fn is_loaded(&self) -> bool {
        self.keys.get().is_some()
    }

    /// The first call reads the list of pages, which every lookup needs.
    pub(super) fn keys(&self) -> Result<&StoredKeys> {
        get_or_build(&self.keys, || StoredKeys::load(&self.files, self.table))
    }

    /// All the IDs of a table whose shards are as they were indexed, numbered by row. It reads no shard.
    pub(super) fn ids(&self, row_count: usize) -> Result<KeyIndex> {
        let keys = self.keys()?;
        let invalid = || invalid_index(&self.files, &self.table.keys_file());
        let mut sorted = KeyIndex::default();
        let mut rows = Vec::new();
        keys.pages.visit_batches(&Vec::from_iter(0..keys.first_keys.len()), |_, page| {
            for (position, key) in page.batch.column(0).as_binary::<i32>().iter().flatten().enumerate() {
                if str::from_utf8(key).is_err() || sorted.insert(key)?.is_some() {
                    return Err(invalid());
                }
                rows.push((KeyEntry::at(&page.batch, position).row, rows.len() as u32));
            }
            Ok(())
        })?;
        rows.sort_unstable();
        if !rows.iter().map(|&(row, _)| row as usize).eq(0..row_count) {
            return Err(invalid());
        }
        let mut ids = KeyIndex::default();
        rows.iter().try_for_each(|&(_, number)| ids.insert(sorted.key(number as usize)).map(drop))?;
        Ok(ids)
    }

    /// Whether the table's shards are all that the index describes, in the same order.
    pub(super) fn describes_exactly(&self, shard_count: usize) -> bool {
        self.sections.iter().map(|section| section.shard).eq((0..shard_count).map(Some))
    }

    /// The row that `key` has among `rows` now, and the index's entry. `None` unless a current section has the key.
    pub(super) fn find(&self, key: &[u8], rows: &RowFinder) -> Result<Option<(usize, KeyEntry)>> {
        let Some(entry) = self.keys()?.find(key)? else { return Ok(None) };
        let row = entry.row as usize;
        let section = self.sections.get(self.sections.partition_point(|section| section.rows.end <= row));
        let section = section.ok_or_else(|| invalid_index(&self.files, &self.table.keys_file()))?;
        Ok(section.shard.map(|shard| (rows.rows_of_shard(shard).start + row - section.rows.start, entry)))
    }
}
