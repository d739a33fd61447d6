//! The objects whose IDs or rows are in a list, for a job that takes them in any order.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use rayon::prelude::*;

use super::DataReader;
use super::keyed_rows::KeyedRows;
use super::row_finder::DecodedBatch;
use crate::error::{Error, Result};
use crate::format::TableRole;
use crate::format::rows::object_ids;
use crate::index::KeyIndex;
use crate::numbers::Matrix;
use crate::progress;
use crate::threads::{for_each_here, on_some_pool};

/// The listed objects that one batch holds.
#[derive(Debug)]
pub struct ListedRows<'a> {
    /// The batch's file, as messages name it.
    pub shard: &'a Path,
    /// The whole batch.
    pub batch: &'a RecordBatch,
    /// Each object's position in the batch, and the number of its ID in the list.
    pub rows: Vec<(usize, usize)>,
}

/// An object that was asked for by its row.
#[derive(Debug, Clone, Copy)]
pub struct ObjectAt<'a> {
    /// The place of its row in the list.
    pub place: usize,
    /// The object's ID.
    pub id: &'a str,
    /// The values as they are stored.
    pub stored: Matrix<'a>,
    /// The object's file, as messages name it.
    pub shard: &'a Path,
}

impl DataReader {
    /// Calls `visit` with each batch of these shards that holds any of `ids`. In a pool, it does so on all threads.
    ///
    /// An index says which those are. Without one, each batch's IDs are read, and no other column. A second such
    /// call on all of a table builds an index in memory, since more are likely to follow.
    pub fn visit_listed(
        &self,
        role: TableRole,
        shards: &[String],
        ids: &KeyIndex,
        visit: impl Fn(ListedRows<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        let is_repeated = || shards == self.table_info(role).shards && self.mark_scanned(role);
        if self.is_indexed(role) || self.uses_index(role)? || is_repeated() {
            return self.objects(role)?.visit_listed(shards, ids, visit);
        }
        let batches = self.open_shards(role, shards)?.flat_map(|shard| match shard.map(Arc::new) {
            Ok(shard) => (0..shard.batch_count()).map(|index| Ok((shard.clone(), index))).collect(),
            Err(error) => vec![Err(error)],
        });
        on_some_pool(usize::MAX, || {
            batches.par_bridge().try_for_each(|batch| {
                progress::check_cancelled()?;
                let (shard, index) = batch?;
                let keys = shard.keys(index)?;
                let numbers = object_ids(&keys).iter().flatten().map(|id| ids.find(id.as_bytes()));
                let rows = Vec::from_iter(numbers.enumerate().filter_map(|(row, number)| Some((row, number?))));
                if rows.is_empty() {
                    return Ok(());
                }
                visit(ListedRows { shard: shard.path(), batch: &shard.batch(index)?, rows })
            })
        })
    }

    /// The row of each of `ids` that a table has, with the number of its ID, in rising order.
    pub fn rows_of_listed(&self, role: TableRole, ids: &KeyIndex) -> Result<Vec<(usize, usize)>> {
        self.objects(role)?.rows_of_listed(ids)
    }

    /// Calls `visit` with the objects in these rows of an Embedded table, in the order of the rows and several at once.
    ///
    /// The table must have the rows. From a server, their batches are fetched together.
    pub fn visit_objects_at(
        &self,
        role: TableRole,
        rows: &[usize],
        mut visit: impl FnMut(&[ObjectAt<'_>]) -> Result<()>,
    ) -> Result<()> {
        let finder = &self.objects(role)?.rows;
        let mut sorted = Vec::from_iter(rows.iter().copied().zip(0..));
        sorted.sort_unstable();
        let mut numbers = Vec::from_iter(sorted.iter().map(|&(row, _)| finder.batch_of_row(row)));
        numbers.dedup();
        let mut unvisited = &sorted[..];
        let mut visit_held = |held: Vec<(Range<usize>, Arc<DecodedBatch>)>| {
            let mut objects = Vec::new();
            for (range, decoded) in &held {
                let vectors = decoded.vectors.as_ref().ok_or_else(|| Error::invalid("holds no vectors"))?;
                let own;
                (own, unvisited) = unvisited.split_at(unvisited.partition_point(|&(row, _)| row < range.end));
                objects.extend(own.iter().map(|&(row, place)| ObjectAt {
                    place,
                    id: object_ids(&decoded.batch).value(row - range.start),
                    stored: vectors.matrix(row - range.start),
                    shard: decoded.shard.path(),
                }));
            }
            visit(&objects)
        };
        let mut held = Vec::new();
        finder.visit_batches(&numbers, |number, decoded| {
            let takes_room = !decoded.is_mapped();
            held.push((finder.rows_of_batch(number), decoded));
            if takes_room { visit_held(std::mem::take(&mut held)) } else { Ok(()) }
        })?;
        visit_held(held)
    }
}

impl KeyedRows {
    fn rows_of_listed(&self, ids: &KeyIndex) -> Result<Vec<(usize, usize)>> {
        let mut found = Vec::new();
        let keys = ids.numbers().map(|number| (ids.key(number), number)).collect();
        self.find_each(keys, |number, row| found.push((row, number)))?;
        found.sort_unstable();
        Ok(found)
    }

    fn visit_listed(
        &self,
        shards: &[String],
        ids: &KeyIndex,
        visit: impl Fn(ListedRows<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        let found = self.rows_of_listed(ids)?;
        let mut batches = Vec::from_iter(found.iter().map(|&(row, _)| self.rows.batch_of_row(row)));
        batches.dedup();

        let visit_batch = |number: usize, decoded: &DecodedBatch| {
            let range = self.rows.rows_of_batch(number);
            let [start, end] = [range.start, range.end].map(|edge| found.partition_point(|&(row, _)| row < edge));
            let rows = Vec::from_iter(found[start..end].iter().map(|&(row, id)| (row - range.start, id)));
            rows.iter().try_for_each(|&(position, id)| self.require_key(&decoded.batch, position, ids.key(id)))?;
            visit(ListedRows { shard: decoded.shard.path(), batch: &decoded.batch, rows })
        };
        let visit_opened = |numbers: &[usize], opened: Vec<_>| {
            let opened = numbers.iter().copied().zip(opened).collect();
            for_each_here(opened, |(), (number, opened)| visit_batch(number, &*self.rows.decode(number, opened)?))
        };

        let (mut in_memory, mut scattered) = (Vec::new(), Vec::new());
        let mut whole_shards = Vec::new();
        for (shard, numbers) in self.rows.batches_by_shard(shards) {
            let [start, end] =
                [numbers.start, numbers.end].map(|edge| batches.partition_point(|&number| number < edge));
            let mut wanted = Vec::new();
            for &number in &batches[start..end] {
                match self.rows.batch_in_memory(number) {
                    Some(decoded) => in_memory.push((number, decoded)),
                    None => wanted.push(number),
                }
            }
            // A local shard that is verified whole is remembered as such, which spares later jobs more.
            if wanted.len() * 2 > numbers.len() && !self.files.reads_are_costly() {
                whole_shards.push((shard, wanted));
            } else {
                scattered.extend(wanted);
            }
        }
        for_each_here(in_memory, |(), (number, decoded)| visit_batch(number, &decoded))?;
        for (shard, wanted) in whole_shards {
            let whole = self.rows.open_whole(shard)?;
            let in_whole = |&number| Ok((whole.clone(), self.rows.checked_index_in(&whole, number)?));
            visit_opened(&wanted, wanted.iter().map(in_whole).collect::<Result<_>>()?)?;
        }
        let mut later = &scattered[..];
        for group in self.rows.in_groups(&scattered) {
            later = &later[group.len()..];
            visit_opened(group, self.rows.open_group(group, later)?)?;
        }
        Ok(())
    }
}
