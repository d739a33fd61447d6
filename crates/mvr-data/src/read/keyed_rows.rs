//! From an ID or a payload's digest to its row: through the stored index, and in memory for the shards that it lacks.

use std::collections::HashSet;
use std::ops::Range;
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

impl KeyedRows {
    /// Reads the index's list of batches, and the batches' headers in the shards that it does not describe.
    pub(super) fn open(lists: &ShardLists, contents: &Contents, table: KeyedTable) -> Result<Self> {
        let files = lists.files.clone();
        let shards = lists.checked_shards(table.folder())?;
        let has_keys = table != KeyedTable::Objects(TableRole::ground_truth());
        let (stored, batches) = if has_keys && contents.side_table(&INDEX)?.covers_any_in(table.folder()) {
            let (index, batches) = StoredIndex::open(&files, table, &shards, contents.side_table(&INDEX)?)?;
            (Some(index), batches)
        } else {
            (None, vec![None; shards.len()])
        };
        Ok(Self {
            unindexed: (0..shards.len()).filter(|&shard| batches[shard].is_none()).collect(),
            rows: RowFinder::new(&files, shards, table.schema(contents.manifest()), batches)?,
            files,
            table,
            stored,
            unindexed_ids: OnceBox::new(),
            unindexed_digests: OnceBox::new(),
            all_ids: OnceBox::new(),
        })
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
        self.rows.visit_keys(shards, |keys| {
            for id in object_ids(keys).iter().flatten() {
                if ids.insert(id.as_bytes())?.is_some() {
                    return Err(repeated_id(id));
                }
            }
            Ok(())
        })?;
        Ok(ids)
    }

    fn unindexed_ids(&self) -> Result<&KeyIndex> {
        get_or_build(&self.unindexed_ids, || self.read_ids(&self.unindexed))
    }

    fn unindexed_digests(&self) -> Result<&DigestIndex> {
        get_or_build(&self.unindexed_digests, || {
            let mut digests = DigestIndex::default();
            self.rows.visit_keys(&self.unindexed, |keys| {
                (0..keys.num_rows()).try_for_each(|row| digests.push(key_at(keys, row).try_into().unwrap_or_default()))
            })?;
            Ok(digests)
        })
    }

    /// All the table's IDs, numbered by row. The first call reads them.
    pub(super) fn all_ids(&self) -> Result<&KeyIndex> {
        if self.stored.is_none() {
            return self.unindexed_ids();
        }
        get_or_build(&self.all_ids, || self.read_ids(&Vec::from_iter(0..self.rows.shard_count())))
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

    /// A batch of one row for each row and its ID. The table is read in row order, so that no batch is decoded twice.
    pub(super) fn copy_rows(&self, wanted: &[(usize, impl AsRef<str>)]) -> Result<Vec<RecordBatch>> {
        let mut reading_order = Vec::from_iter(0..wanted.len());
        reading_order.sort_unstable_by_key(|&place| wanted[place].0);
        let mut copies = vec![None; wanted.len()];
        // The batch in hand and its rows. It is held here, since the cache may decline to keep a large one.
        let mut held: Option<(Arc<DecodedBatch>, Range<usize>)> = None;
        for place in reading_order {
            progress::check_cancelled()?;
            let (row, id) = &wanted[place];
            held.take_if(|(_, held_rows)| !held_rows.contains(row));
            let (decoded, held_rows) = match &held {
                Some(batch) => batch,
                None => {
                    let (decoded, position) = self.rows.find(*row)?;
                    let first_row = row - position;
                    let end_row = first_row + decoded.batch.num_rows();
                    held.insert((decoded, first_row..end_row))
                }
            };
            let position = row - held_rows.start;
            self.require_key(&decoded.batch, position, id.as_ref().as_bytes())?;
            // A copy, since a slice would keep a whole decompressed batch alive.
            let index = UInt64Array::from(vec![position as u64]);
            copies[place] = Some(arrow_select::take::take_record_batch(&decoded.batch, &index)?);
        }
        Ok(copies.into_iter().flatten().collect())
    }

    /// Calls `visit` with each of `ids` that the table has, and its row.
    pub(super) fn find_each(&self, ids: &HashSet<&str>, mut visit: impl FnMut(&str, usize)) -> Result<()> {
        // In this order, each page of the index is read once.
        let mut sorted = Vec::from_iter(ids);
        sorted.sort_unstable();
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
        for (shard, numbers) in self.rows.batches_by_shard(shards) {
            let start = batches.partition_point(|&number| number < numbers.start);
            let wanted = &batches[start..batches.partition_point(|&number| number < numbers.end)];
            // Servers ration requests, so a shard that is mostly wanted is fetched in one.
            let is_mostly_wanted = wanted.len() * 2 > numbers.len();
            let is_unindexed = !wanted.is_empty() && self.unindexed.contains(&shard);
            let whole = (is_mostly_wanted || is_unindexed).then(|| self.rows.open_whole(shard)).transpose()?;
            wanted.par_iter().try_for_each(|&number| {
                let (shard, index) = match &whole {
                    Some(whole) => (whole.clone(), self.rows.checked_index_in(whole, number)?),
                    None => self.rows.open_shard_of(number, None)?,
                };
                visit(shard, index)
            })?;
        }
        Ok(())
    }
}
