//! From an ID or a payload's digest to its row: through the stored index, and in memory for the shards that it lacks.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use arrow_array::RecordBatch;
use once_cell::race::OnceBox;

use super::row_finder::{DecodedBatch, RowFinder};
use super::shard_lists::{ShardLists, get_or_build};
use super::stored_index::{StoredIndex, invalid_index};
use crate::error::{Error, Result, RuleCode};
use crate::format::index::{INDEX, KeyedTable, PayloadExtent, key_at};
use crate::format::rows::object_ids;
use crate::format::{Contents, TableRole};
use crate::index::{DigestIndex, KeyIndex};
use crate::progress;
use crate::storage::PackageFiles;
use crate::text::quoted;

/// The rows of one table, by number and by key.
#[derive(Debug)]
pub(super) struct KeyedRows {
    pub(super) rows: RowFinder,
    pub(super) files: PackageFiles,
    table: KeyedTable,
    /// `None` unless the index is current for some shard.
    stored: Option<StoredIndex>,
    /// The numbers of the other shards.
    unindexed: Vec<usize>,
    /// The keys of those shards, numbered in row order: IDs in a table of objects, and digests in packs.
    unindexed_ids: OnceBox<KeyIndex>,
    unindexed_digests: OnceBox<DigestIndex>,
    /// Built only on request, and only if `unindexed_ids` are not all.
    all_ids: OnceBox<KeyIndex>,
    /// In packs, the row after the furthest that was read.
    pub(super) next_row: AtomicUsize,
}

pub(super) fn repeated_id(id: &str) -> Error {
    Error::broken(RuleCode::IdDuplicate, format!("the ID {} occurs twice", quoted(id)))
}

fn add_ids(ids: &mut KeyIndex, keys: &RecordBatch) -> Result<()> {
    for id in object_ids(keys).iter().flatten() {
        if ids.insert(id.as_bytes())?.is_some() {
            return Err(repeated_id(id));
        }
    }
    Ok(())
}

fn add_digests(digests: &mut DigestIndex, keys: &RecordBatch) -> Result<()> {
    (0..keys.num_rows()).try_for_each(|row| digests.push(key_at(keys, row).try_into().unwrap_or_default()))
}

impl KeyedRows {
    /// Reads the index's list of batches, and the batches' headers in the shards that it does not describe.
    pub(super) fn open(lists: &ShardLists, contents: &Contents, table: KeyedTable) -> Result<Self> {
        let files = lists.files.clone();
        let shards = lists.checked_shards(table.folder())?;
        let has_keys = table != KeyedTable::Objects(TableRole::ground_truth());
        if has_keys && files.reads_are_costly() {
            // A first lookup would otherwise wait for these small files in turn.
            let index_files = [INDEX.description_file(), table.batches_file(), table.pages_file()];
            files.read_ahead(&mut index_files.iter().map(String::as_str));
        }
        let (stored, batches) = if has_keys && contents.side_table(&INDEX)?.covers_any_in(table.folder()) {
            let (index, batches) = StoredIndex::open(&files, table, &shards, contents.side_table(&INDEX)?)?;
            (Some(index), batches)
        } else {
            (None, vec![None; shards.len()])
        };
        let unindexed = (0..shards.len()).filter(|&shard| batches[shard].is_none()).collect();
        // A server's shards may have left the cache by the time of the first lookup, so their keys are read now.
        let reads_keys = has_keys && files.reads_are_costly();
        let (mut ids, mut digests) = (KeyIndex::default(), DigestIndex::default());
        let rows = RowFinder::visiting(&files, shards, table.schema(contents.manifest()), batches, |shard| {
            (0..shard.batch_count()).filter(|_| reads_keys).try_for_each(|batch| match table {
                KeyedTable::Packs => add_digests(&mut digests, &shard.keys(batch)?),
                KeyedTable::Objects(_) => add_ids(&mut ids, &shard.keys(batch)?),
            })
        })?;
        let (unindexed_ids, unindexed_digests) = if reads_keys {
            (OnceBox::with_value(ids.into()), OnceBox::with_value(digests.into()))
        } else {
            Default::default()
        };
        let (all_ids, next_row) = Default::default();
        Ok(Self { rows, files, table, stored, unindexed, unindexed_ids, unindexed_digests, all_ids, next_row })
    }

    /// Whether a lookup by ID will be quick.
    pub(super) fn is_prepared(&self) -> bool {
        self.stored.as_ref().is_none_or(StoredIndex::is_loaded)
            && (self.unindexed.is_empty() || self.unindexed_ids.get().is_some())
    }

    /// Does the slow work of the first lookup by ID.
    pub(super) fn prepare(&self) -> Result<()> {
        self.stored.as_ref().map(StoredIndex::keys).transpose()?;
        self.unindexed_ids().map(drop)
    }

    fn read_ids(&self, shards: &[usize]) -> Result<KeyIndex> {
        let mut ids = KeyIndex::default();
        // A hint only: a damaged header may claim any count.
        ids.reserve(shards.iter().map(|&shard| self.rows.rows_of_shard(shard).len()).sum::<usize>().min(1 << 24));
        self.rows.visit_keys(shards, |keys| add_ids(&mut ids, keys))?;
        Ok(ids)
    }

    fn unindexed_ids(&self) -> Result<&KeyIndex> {
        get_or_build(&self.unindexed_ids, || self.read_ids(&self.unindexed))
    }

    fn unindexed_digests(&self) -> Result<&DigestIndex> {
        get_or_build(&self.unindexed_digests, || {
            let mut digests = DigestIndex::default();
            self.rows.visit_keys(&self.unindexed, |keys| add_digests(&mut digests, keys))?;
            Ok(digests)
        })
    }

    /// All the table's IDs, numbered by row. The first call reads them.
    pub(super) fn all_ids(&self) -> Result<&KeyIndex> {
        let Some(stored) = &self.stored else { return self.unindexed_ids() };
        get_or_build(&self.all_ids, || {
            if self.files.reads_are_costly() && stored.describes_exactly(self.rows.shard_count()) {
                return stored.ids(self.rows.row_count());
            }
            self.read_ids(&Vec::from_iter(0..self.rows.shard_count()))
        })
    }

    /// From a server, fetches together what the index says of keys that are about to be looked up.
    pub(super) fn prepare_for(&self, keys: impl Iterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        self.stored.as_ref().map_or(Ok(()), |stored| stored.keys()?.fetch_pages_of(keys))
    }

    /// The row of a key, and where a packed payload's own bytes are if the index says so.
    ///
    /// The index may be wrong, so whoever reads the row calls [`Self::require_key`].
    pub(super) fn find(&self, key: &[u8]) -> Result<Option<(usize, PayloadExtent)>> {
        let indexed = self.stored.as_ref().map(|stored| stored.find(key, &self.rows)).transpose()?.flatten();
        let number = match (self.table, key.try_into()) {
            // Equal digests are equal payloads, so either row will do.
            (KeyedTable::Packs, _) if indexed.is_some() => None,
            (KeyedTable::Packs, Ok(digest)) => self.unindexed_digests()?.find(digest),
            _ => self.unindexed_ids()?.find(key),
        };
        match (indexed, number) {
            (Some(_), Some(_)) => Err(repeated_id(&String::from_utf8_lossy(key))),
            (Some((row, entry)), None) => Ok(Some((row, entry.payload))),
            (None, _) => {
                Ok(number.and_then(|number| self.unindexed_row(number)).map(|row| (row, PayloadExtent::default())))
            }
        }
    }

    /// The row in the table that has this number among the rows of the unindexed shards.
    fn unindexed_row(&self, mut number: usize) -> Option<usize> {
        if self.stored.is_none() {
            return Some(number);
        }
        for rows in self.unindexed.iter().map(|&shard| self.rows.rows_of_shard(shard)) {
            if number < rows.len() {
                return Some(rows.start + number);
            }
            number -= rows.len();
        }
        None
    }

    /// Requires a row to have the key under which it was found, so that a wrong index never gives a wrong row.
    pub(super) fn require_key(&self, batch: &RecordBatch, position: usize, key: &[u8]) -> Result<()> {
        if key_at(batch, position) != key {
            return Err(invalid_index(&self.files, &self.table.keys_file()));
        }
        Ok(())
    }

    /// The batch that holds the row which was found for `key`, and the row's position in it.
    pub(super) fn read(&self, row: usize, key: &[u8]) -> Result<(Arc<DecodedBatch>, usize)> {
        let (decoded, position) = self.rows.find(row)?;
        self.require_key(&decoded.batch, position, key)?;
        Ok((decoded, position))
    }

    /// Calls `visit` with the place in `wanted`, the batch and the position there of each row, which must have its ID.
    ///
    /// The table is read in row order, so that no batch is decoded twice.
    pub(super) fn visit_rows(
        &self,
        wanted: &[(usize, impl AsRef<str>)],
        mut visit: impl FnMut(usize, &DecodedBatch, usize) -> Result<()>,
    ) -> Result<()> {
        self.visit_rows_by_batch(wanted, |decoded, rows| {
            rows.iter().try_for_each(|&(place, position)| {
                progress::check_cancelled()?;
                visit(place, decoded, position)
            })
        })
    }

    /// As [`Self::visit_rows`], with one call for each batch. It gets the places and positions of that batch's rows.
    pub(super) fn visit_rows_by_batch(
        &self,
        wanted: &[(usize, impl AsRef<str>)],
        mut visit: impl FnMut(&DecodedBatch, &[(usize, usize)]) -> Result<()>,
    ) -> Result<()> {
        let mut sorted = Vec::from_iter(wanted.iter().map(|(row, _)| *row).zip(0..));
        sorted.sort_unstable();
        let mut batches: Vec<_> = sorted.iter().map(|&(row, _)| self.rows.batch_of_row(row)).collect();
        batches.dedup();
        let mut sorted = sorted.into_iter().peekable();
        self.rows.visit_batches(&batches, |number, decoded| {
            progress::check_cancelled()?;
            let range = self.rows.rows_of_batch(number);
            let mut rows: Vec<(usize, usize)> = Vec::new();
            while let Some((row, place)) = sorted.next_if(|(row, _)| range.contains(row)) {
                rows.push((place, row - range.start));
            }
            for &(place, position) in &rows {
                self.require_key(&decoded.batch, position, wanted[place].1.as_ref().as_bytes())?;
            }
            visit(&decoded, &rows)
        })
    }

    /// Calls `visit` with the tag and the row of each of `keys` that the table has.
    pub(super) fn find_each<T>(&self, mut keys: Vec<(&[u8], T)>, mut visit: impl FnMut(T, usize)) -> Result<()> {
        if self.stored.is_some() {
            // In this order, each page of the index is read once.
            keys.sort_unstable_by_key(|(key, _)| *key);
            self.prepare_for(keys.iter().map(|(key, _)| key))?;
        }
        for (key, tag) in keys {
            progress::check_cancelled()?;
            if let Some((row, _)) = self.find(key)? {
                visit(tag, row);
            }
        }
        Ok(())
    }
}
