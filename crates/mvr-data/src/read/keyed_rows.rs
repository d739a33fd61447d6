//! From an ID or a payload's digest to its row: through the stored index, and in memory for the shards that it lacks.

use std::collections::HashSet;

use std::sync::Arc;

use arrow_array::{RecordBatch, UInt64Array};
use once_cell::race::OnceBox;
use rayon::prelude::*;

use super::row_finder::{DecodedBatch, RowFinder};
use super::shard_lists::{ShardLists, get_or_build};
use super::stored_index::{StoredIndex, invalid_index};
use crate::error::{Error, Result, RuleCode};
use crate::format::index::{INDEX, KeyedTable, PayloadExtent, key_at};
use crate::format::rows::object_ids;
use crate::format::{Contents, TableRole};
use crate::index::{DigestIndex, KeyIndex};
use crate::progress;
use crate::shard::Shard;
use crate::storage::PackageFiles;
use crate::text::quoted;

/// The rows of one table, by number and by key.
#[derive(Debug)]
pub(super) struct KeyedRows {
    pub(super) rows: RowFinder,
    files: PackageFiles,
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
        Ok(Self { rows, files, table, stored, unindexed, unindexed_ids, unindexed_digests, all_ids: OnceBox::new() })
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
    fn require_key(&self, batch: &RecordBatch, position: usize, key: &[u8]) -> Result<()> {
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
        let mut places = Vec::from_iter(0..wanted.len());
        places.sort_unstable_by_key(|&place| wanted[place].0);
        let mut batches: Vec<_> = places.iter().map(|&place| self.rows.batch_of_row(wanted[place].0)).collect();
        batches.dedup();
        let mut places = places.into_iter().peekable();
        self.rows.visit_batches(&batches, |number, decoded| {
            let rows = self.rows.rows_of_batch(number);
            while let Some(place) = places.next_if(|&place| rows.contains(&wanted[place].0)) {
                progress::check_cancelled()?;
                let (row, id) = &wanted[place];
                self.require_key(&decoded.batch, row - rows.start, id.as_ref().as_bytes())?;
                visit(place, &decoded, row - rows.start)?;
            }
            Ok(())
        })
    }

    /// A batch of one row for each row and its ID.
    pub(super) fn copy_rows(&self, wanted: &[(usize, impl AsRef<str>)]) -> Result<Vec<RecordBatch>> {
        let mut copies = vec![None; wanted.len()];
        self.visit_rows(wanted, |place, decoded, position| {
            // A copy, since a slice would keep a whole decompressed batch alive.
            let index = UInt64Array::from(vec![position as u64]);
            copies[place] = Some(arrow_select::take::take_record_batch(&decoded.batch, &index)?);
            Ok(())
        })?;
        Ok(copies.into_iter().flatten().collect())
    }

    /// Calls `visit` with each of `ids` that the table has, and its row.
    pub(super) fn find_each(&self, ids: &HashSet<&str>, mut visit: impl FnMut(&str, usize)) -> Result<()> {
        // In this order, each page of the index is read once.
        let mut sorted = Vec::from_iter(ids);
        sorted.sort_unstable();
        self.prepare_for(sorted.iter().map(|id| id.as_bytes()))?;
        for id in sorted {
            progress::check_cancelled()?;
            if let Some((row, _)) = self.find(id.as_bytes())? {
                visit(id, row);
            }
        }
        Ok(())
    }

    /// Calls `visit`, on all threads, with each batch of these shards that holds any of `ids`.
    pub(super) fn visit_batches_with(
        &self,
        shards: &[String],
        ids: &HashSet<&str>,
        visit: impl Fn(Arc<Shard>, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut batches = Vec::new();
        self.find_each(ids, |_, row| batches.push(self.rows.batch_of_row(row)))?;
        batches.sort_unstable();
        batches.dedup();
        let visit_all = |opened: Vec<_>| opened.into_par_iter().try_for_each(|(shard, index)| visit(shard, index));
        let mut others = Vec::new();
        for (shard, numbers) in self.rows.batches_by_shard(shards) {
            let start = batches.partition_point(|&number| number < numbers.start);
            let wanted = &batches[start..batches.partition_point(|&number| number < numbers.end)];
            // A local shard that is verified whole is remembered as such, which spares later jobs more.
            if wanted.len() * 2 > numbers.len() && !self.files.reads_are_costly() {
                let whole = self.rows.open_whole(shard)?;
                let in_whole = |&number| Ok((whole.clone(), self.rows.checked_index_in(&whole, number)?));
                visit_all(wanted.iter().map(in_whole).collect::<Result<_>>()?)?;
            } else {
                others.extend(wanted);
            }
        }
        let mut later = &others[..];
        for group in self.rows.in_groups(&others) {
            later = &later[group.len()..];
            visit_all(self.rows.open_group(group, later)?)?;
        }
        Ok(())
    }
}
