//! One pass over a table's shards for what an index holds. The index is written from it, and checked against it.

use std::collections::HashMap;

use arrow_array::cast::AsArray;
use rayon::prelude::*;

use super::DataReader;
use super::keyed_rows::repeated_id;
use super::stored_index::StoredIndex;
use crate::checksum::sha256_each;
use crate::error::{Error, InFile, Result};
use crate::format::Manifest;
use crate::format::index::{INDEX, KeyEntry, KeyedTable, PayloadExtent, StoredBatch, key_at};
use crate::index::KeyIndex;
use crate::progress;
use crate::shard::Shard;
use crate::storage::PackageFiles;
use crate::threads::on_all_cores;

/// The batches that one thread hashes side by side.
const BATCHES_AT_ONCE: usize = 8;

/// What an index is to say of one table.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub(crate) batches: Vec<StoredBatch>,
    /// The distinct keys.
    pub(crate) keys: KeyIndex,
    /// The first row of each of `keys`. Packs may hold a payload twice.
    rows: Vec<u32>,
    /// For packs, where each of `keys` has its bytes.
    payloads: Vec<PayloadExtent>,
}

fn too_many_rows<E>(_: E) -> Error {
    Error::invalid("a table holds at most 2^32 rows")
}

impl Survey {
    pub(crate) fn of(reader: &DataReader, table: KeyedTable) -> Result<Self> {
        Self::of_shards(reader.files(), reader.manifest(), table, reader.shards_in(table.folder())?, &HashMap::new())
    }

    /// The batches of a shard that is among the `described` are not hashed again.
    pub(crate) fn of_shards(
        files: &PackageFiles,
        manifest: &Manifest,
        table: KeyedTable,
        shards: Vec<String>,
        described: &HashMap<String, Vec<StoredBatch>>,
    ) -> Result<Self> {
        progress::begin("indexing", "shards", Some(shards.len() as u64));
        let mut survey = Self::default();
        let mut next_row = 0;
        on_all_cores(|| {
            for (shard, number) in Shard::open_each(files, shards.clone(), table.schema(manifest)).zip(0..) {
                let shard = shard?;
                match described.get(&shards[number as usize]) {
                    Some(batches) => {
                        survey.batches.extend(batches.iter().map(|batch| StoredBatch { shard: number, ..*batch }))
                    }
                    None => survey.batches.extend(describe_batches(&shard, number)?),
                }
                survey.add_keys(&shard, table, &mut next_row).in_file(shard.path())?;
                progress::advance(1)?;
            }
            Ok(())
        })?;
        Ok(survey)
    }

    pub(crate) fn key_count(&self) -> usize {
        self.rows.len()
    }

    /// What the index is to say of the key that has this number in `keys`.
    pub(crate) fn entry(&self, number: usize) -> KeyEntry {
        KeyEntry { row: self.rows[number], payload: self.payloads.get(number).copied().unwrap_or_default() }
    }

    fn add_keys(&mut self, shard: &Shard, table: KeyedTable, next_row: &mut usize) -> Result<()> {
        for index in 0..shard.batch_count() {
            let batch = shard.keys(index)?;
            let payloads = if table == KeyedTable::Packs { payload_extents(shard, index)? } else { Vec::new() };
            for position in 0..batch.num_rows() {
                let key = key_at(&batch, position);
                if self.keys.insert(key)?.is_none() {
                    self.rows.push(u32::try_from(*next_row).map_err(too_many_rows)?);
                    self.payloads.extend(payloads.get(position));
                } else if table != KeyedTable::Packs {
                    return Err(repeated_id(&String::from_utf8_lossy(key)));
                }
                *next_row += 1;
            }
        }
        Ok(())
    }
}

/// Where each payload in a batch of a pack lies in the file.
fn payload_extents(pack: &Shard, index: usize) -> Result<Vec<PayloadExtent>> {
    let Some(data_offset) = pack.offset_of_last_buffer(index)? else {
        return Ok(vec![PayloadExtent::default(); pack.batch_size(index)?.rows]);
    };
    let batch = pack.batch(index)?;
    let bounds = batch.column(1).as_binary::<i64>().offsets();
    let extent = |pair: &[i64]| match u32::try_from(pair[1] - pair[0]) {
        Ok(length) => PayloadExtent { offset: data_offset + pair[0] as u64, length },
        Err(_) => PayloadExtent::default(),
    };
    Ok(bounds.windows(2).map(extent).collect())
}

/// Describes and hashes each batch of the shard that has this number. Call it within [`on_all_cores`].
pub(crate) fn describe_batches(shard: &Shard, number: u32) -> Result<Vec<StoredBatch>> {
    let stored = (0..shard.batch_count()).map(|index| shard.stored_batch(index)).collect::<Result<Vec<_>>>()?;
    let contents: Vec<_> = stored.iter().map(|(_, bytes)| bytes.as_slice()).collect();
    let digests: Vec<_> = contents.par_chunks(BATCHES_AT_ONCE).flat_map(sha256_each).collect();
    let mut batches = Vec::new();
    for (index, (block, _)) in stored.iter().enumerate() {
        batches.push(StoredBatch {
            shard: number,
            offset: block.offset() as u64,
            header_bytes: block.metaDataLength() as u32,
            body_bytes: block.bodyLength() as u64,
            rows: u32::try_from(shard.batch_size(index)?.rows).map_err(too_many_rows)?,
            digest: digests[index],
        });
    }
    Ok(batches)
}

/// What a package's index says of the batches of a table's shards, by shard.
pub(crate) fn indexed_batches(package: &DataReader, table: KeyedTable) -> Result<HashMap<String, Vec<StoredBatch>>> {
    let sections = package.contents().side_table(&INDEX)?;
    if !sections.covers_any_in(table.folder()) {
        return Ok(HashMap::new());
    }
    let shards = package.shards_in(table.folder())?;
    let (_, batches) = StoredIndex::open(package.files(), table, &shards, sections)?;
    Ok(shards.into_iter().zip(batches).filter_map(|(shard, batches)| Some((shard, batches?))).collect())
}
