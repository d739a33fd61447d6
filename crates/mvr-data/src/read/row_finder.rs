//! From the number of a row in a table to its batch.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_schema::SchemaRef;
use quick_cache::Weighter;

use super::demand::Demand;
use crate::error::{Error, InFile, Result, RuleCode};
use crate::format::index::StoredBatch;
use crate::format::names::Digest;
use crate::format::rows::VectorColumn;
use crate::progress;
use crate::shard::Shard;
use crate::storage::{PackageFiles, Part};
use crate::threads::{PerProcess, core_count, locked, on_some_pool};

/// Compressed batches cost their decompressed size.
pub(super) const CACHED_BYTES: u64 = 128 << 20;
/// Plain batches cost only their description, but each may keep a map alive.
const CACHED_BATCHES: u64 = 8192;
/// The bytes of the batches that are fetched together, and so are held at once.
const GROUP_BYTES: u64 = 128 << 20;
/// The most cached batches that a lookup has hashed at once, and the size from which that is worth starting threads.
const CHECKED_TOGETHER: usize = 4;
const CHECKED_TOGETHER_FROM_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub(super) struct RowFinder {
    files: PackageFiles,
    schema: SchemaRef,
    shards: Vec<String>,
    /// All the table's batches, in row order.
    batches: Vec<BatchLocation>,
    /// What the stored index says of each of `batches` that is to be fetched or verified alone.
    fetched_singly: Vec<Option<(StoredBatch, Demand)>>,
    cache: PerProcess<Mutex<Cache>>,
}

#[derive(Debug, Clone, Copy)]
struct BatchLocation {
    /// The number of rows up to the end of this batch.
    end_row: usize,
    rows: usize,
    shard: usize,
    index_in_shard: usize,
}

#[derive(Debug)]
pub(super) struct DecodedBatch {
    pub(super) batch: RecordBatch,
    pub(super) vectors: Option<VectorColumn>,
    expanded_bytes: u64,
    /// The room that a fetched batch takes in memory or on disk, beyond the bound of the cache of fetched files.
    fetched_bytes: u64,
    /// What it counts against [`CACHED_BYTES`].
    weight: u64,
    /// Keeps the shard open for its other batches.
    pub(super) shard: Arc<Shard>,
}

impl DecodedBatch {
    /// Whether the batch is a view of a local file, and so takes no room.
    pub(super) fn is_mapped(&self) -> bool {
        self.expanded_bytes == 0 && self.fetched_bytes == 0
    }

    /// Some of the batch's bytes, for a caller to keep. A slice of a decompressed or fetched batch would keep it all.
    pub(super) fn to_kept(&self, slice: Buffer) -> Buffer {
        let is_small_share = (slice.len() as u64) < self.expanded_bytes.max(self.fetched_bytes) / 2;
        if is_small_share { Buffer::from_slice_ref(slice.as_slice()) } else { slice }
    }
}

#[derive(Debug)]
struct Cache {
    /// By position in [`RowFinder::batches`].
    batches: quick_cache::unsync::Cache<usize, Arc<DecodedBatch>, BatchWeight>,
    /// The shards that a cached batch keeps open.
    shards: Vec<Weak<Shard>>,
}

#[derive(Debug, Clone)]
struct BatchWeight;

impl Weighter<usize, Arc<DecodedBatch>> for BatchWeight {
    fn weight(&self, _: &usize, batch: &Arc<DecodedBatch>) -> u64 {
        cache_weight(batch.weight)
    }
}

/// What a batch counts in a cache. The least weight bounds the number of batches, and the greatest lets any be kept.
pub(super) fn cache_weight(bytes: u64) -> u64 {
    bytes.clamp(CACHED_BYTES / CACHED_BATCHES, CACHED_BYTES / 4 * 3)
}

impl RowFinder {
    /// `indexed` has each shard's batches, if an index describes them. In other shards, each batch's header is read.
    pub(super) fn new(
        files: &PackageFiles,
        shards: Vec<String>,
        schema: SchemaRef,
        indexed: Vec<Option<Vec<StoredBatch>>>,
    ) -> Result<Self> {
        Self::visiting(files, shards, schema, indexed, |_| Ok(()))
    }

    /// Does what [`Self::new`] does, and calls `visit` with each shard that it opens.
    pub(super) fn visiting(
        files: &PackageFiles,
        shards: Vec<String>,
        schema: SchemaRef,
        indexed: Vec<Option<Vec<StoredBatch>>>,
        mut visit: impl FnMut(&Shard) -> Result<()>,
    ) -> Result<Self> {
        let mut batches = Vec::new();
        let mut fetched_singly = Vec::new();
        let mut end_row = 0;
        for (number, stored) in indexed.iter().enumerate() {
            let row_counts: Vec<_> = if let Some(stored) = stored {
                if files.verifies_reads() {
                    fetched_singly.resize_with(batches.len(), || None);
                    fetched_singly.extend(stored.iter().map(|batch| Some((*batch, Demand::default()))));
                }
                stored.iter().map(|batch| batch.rows as usize).collect()
            } else {
                progress::check_cancelled()?;
                let unindexed = (number..shards.len()).filter(|&shard| indexed[shard].is_none());
                files.read_ahead(&mut unindexed.map(|shard| shards[shard].as_str()));
                let shard = Shard::open(files, &shards[number], &schema)?;
                visit(&shard).in_file(shard.path())?;
                (0..shard.batch_count()).map(|index| Ok(shard.batch_size(index)?.rows)).collect::<Result<_>>()?
            };
            for (index_in_shard, rows) in row_counts.into_iter().enumerate() {
                end_row += rows;
                batches.push(BatchLocation { end_row, rows, shard: number, index_in_shard });
            }
        }
        Ok(Self { files: files.clone(), schema, shards, batches, fetched_singly, cache: PerProcess::default() })
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        locked(self.cache.get_or_init(|| {
            let expected_batches = self.batches.len().clamp(1, CACHED_BATCHES as usize);
            Mutex::new(Cache {
                batches: quick_cache::unsync::Cache::with_weighter(expected_batches, CACHED_BYTES, BatchWeight),
                shards: self.shards.iter().map(|_| Weak::new()).collect(),
            })
        }))
    }

    pub(super) fn row_count(&self) -> usize {
        self.batches.last().map_or(0, |last| last.end_row)
    }

    pub(super) fn shard_count(&self) -> usize {
        self.shards.len()
    }

    /// The positions in the table of a shard's batches.
    fn batches_of_shard(&self, shard: usize) -> Range<usize> {
        let first_batch = |shard| self.batches.partition_point(|location| location.shard < shard);
        first_batch(shard)..first_batch(shard + 1)
    }

    /// The numbers in the table of a shard's rows.
    pub(super) fn rows_of_shard(&self, shard: usize) -> Range<usize> {
        let rows_before = |batch: usize| self.batches[..batch].last().map_or(0, |last| last.end_row);
        let batches = self.batches_of_shard(shard);
        rows_before(batches.start)..rows_before(batches.end)
    }

    /// Opens the shard that has this number, which from a server fetches all of it.
    pub(super) fn open_whole(&self, shard: usize) -> Result<Arc<Shard>> {
        Shard::open(&self.files, &self.shards[shard], &self.schema).map(Arc::new)
    }

    /// The index within its opened shard of the batch at position `number`, provided that the shard still has it.
    pub(super) fn checked_index_in(&self, shard: &Shard, number: usize) -> Result<usize> {
        self.batches[number].expanded_bytes_in(shard)?;
        Ok(self.batches[number].index_in_shard)
    }

    /// Calls `visit` with the first column of each batch of the shards that have these numbers, in order.
    pub(super) fn visit_keys(&self, shards: &[usize], mut visit: impl FnMut(&RecordBatch) -> Result<()>) -> Result<()> {
        for (position, &number) in shards.iter().enumerate() {
            self.files.read_ahead(&mut shards[position..].iter().map(|&shard| self.shards[shard].as_str()));
            let shard = self.open_whole(number)?;
            for batch in self.batches_of_shard(number) {
                progress::check_cancelled()?;
                visit(&shard.keys(self.checked_index_in(&shard, batch)?)?).in_file(shard.path())?;
            }
        }
        Ok(())
    }

    /// The position in the table of the batch that holds `row`.
    pub(super) fn batch_of_row(&self, row: usize) -> usize {
        self.batches.partition_point(|location| location.end_row <= row)
    }

    /// The number of each shard that is among `chosen`, with the positions of its batches in the table.
    pub(super) fn batches_by_shard(&self, chosen: &[String]) -> impl Iterator<Item = (usize, Range<usize>)> {
        let chosen: hashbrown::HashSet<_> = chosen.iter().collect();
        let numbers = (0..self.shards.len()).filter(move |&shard| chosen.contains(&self.shards[shard]));
        numbers.map(|shard| (shard, self.batches_of_shard(shard)))
    }

    /// What the index says of the batch at position `number`, and where it is, if it is read without its shard.
    fn single(&self, number: usize) -> Option<(&StoredBatch, Part<'_>)> {
        let (stored, _) = self.fetched_singly.get(number)?.as_ref()?;
        let path = &self.shards[self.batches[number].shard];
        Some((stored, Part { path, range: stored.range(), digest: stored.digest }))
    }

    /// A shard that holds a batch, and the batch's index in it. From a server, that batch alone is fetched.
    fn open_shard_of(&self, number: usize, already_open: Option<Arc<Shard>>) -> Result<(Arc<Shard>, usize)> {
        let location = self.batches[number];
        Ok(match (self.single(number), already_open) {
            (Some((stored, part)), _) => {
                let bytes = self.files.read_part(part.path, part.range, &part.digest)?;
                (Arc::new(Shard::of_batch(&self.files, part.path, &self.schema, stored, bytes)), 0)
            }
            (_, Some(shard)) => (shard, location.index_in_shard),
            (_, None) => (self.open_whole(location.shard)?, location.index_in_shard),
        })
    }

    /// Splits rising positions of batches into groups that are opened together: single batches, or those of one shard.
    pub(super) fn in_groups<'a>(&self, mut numbers: &'a [usize]) -> impl Iterator<Item = &'a [usize]> {
        std::iter::from_fn(move || {
            let first = *numbers.first()?;
            let mut bytes = 0u64;
            let belongs = |number: &&usize| match self.single(**number) {
                Some((_, part)) => {
                    bytes = bytes.saturating_add(part.range.end - part.range.start);
                    self.single(first).is_some() && bytes <= GROUP_BYTES
                }
                None => self.batches[**number].shard == self.batches[first].shard,
            };
            let length = numbers.iter().take_while(belongs).count().max(1);
            numbers.split_off(..length)
        })
    }

    /// For each batch of a group, a shard that holds it and its index there. `later` are the batches that follow.
    pub(super) fn open_group(&self, group: &[usize], later: &[usize]) -> Result<Vec<(Arc<Shard>, usize)>> {
        let (stored, parts): (Vec<_>, Vec<_>) = group.iter().filter_map(|&number| self.single(number)).unzip();
        if parts.is_empty() {
            let upcoming = self.in_groups(later).filter(|group| self.single(group[0]).is_none());
            let upcoming = [group].into_iter().chain(upcoming).map(|group| self.batches[group[0]].shard);
            self.files.read_ahead(&mut upcoming.map(|shard| self.shards[shard].as_str()));
            let shard = self.open_whole(self.batches[group[0]].shard)?;
            return group.iter().map(|&number| Ok((shard.clone(), self.checked_index_in(&shard, number)?))).collect();
        }
        let batches = on_some_pool(parts.len(), || self.files.read_parts(&parts))?.into_iter().zip(stored).zip(&parts);
        let as_shard = |((bytes, stored), part): (_, &Part<'_>)| {
            Shard::of_batch(&self.files, part.path, &self.schema, stored, bytes)
        };
        Ok(batches.map(|batch| (Arc::new(as_shard(batch)), 0)).collect())
    }

    /// Calls `visit` with the position and content of each of these batches, in rising order.
    ///
    /// From a server, those that are not in memory are fetched together.
    pub(super) fn visit_batches(
        &self,
        numbers: &[usize],
        mut visit: impl FnMut(usize, Arc<DecodedBatch>) -> Result<()>,
    ) -> Result<()> {
        if !self.files.reads_are_costly() {
            return numbers.iter().try_for_each(|&number| visit(number, self.batch(number)?));
        }
        let mut later = numbers;
        for group in self.in_groups(numbers) {
            later = &later[group.len()..];
            let in_memory: Vec<_> = group.iter().map(|&number| self.batch_in_memory(number)).collect();
            let missing = group.iter().zip(&in_memory).filter(|(_, decoded)| decoded.is_none());
            let missing: Vec<_> = missing.map(|(&number, _)| number).collect();
            let mut opened =
                if missing.is_empty() { Vec::new() } else { self.open_group(&missing, later)? }.into_iter();
            for (&number, decoded) in group.iter().zip(in_memory) {
                let decoded = decoded.map(Ok).or_else(|| opened.next().map(|opened| self.decode(number, opened)));
                visit(number, decoded.unwrap_or_else(|| self.batch(number))?)?;
            }
        }
        Ok(())
    }

    /// Fetches those of these batches that are read singly from a server, since they are about to be read one by one.
    pub(super) fn fetch_together(&self, numbers: impl Iterator<Item = usize>) -> Result<()> {
        if !self.files.reads_are_costly() {
            return Ok(());
        }
        let numbers: BTreeSet<_> = numbers.filter(|&number| self.single(number).is_some()).collect();
        self.visit_batches(&Vec::from_iter(numbers), |_, _| Ok(()))
    }

    /// The rows of the batch at position `number`.
    pub(super) fn rows_of_batch(&self, number: usize) -> Range<usize> {
        let BatchLocation { end_row, rows, .. } = self.batches[number];
        end_row - rows..end_row
    }

    /// The batch that holds `row`, and the row's position in it.
    pub(super) fn find(&self, row: usize) -> Result<(Arc<DecodedBatch>, usize)> {
        let number = self.batch_of_row(row);
        let location = self.batches.get(number).ok_or_else(|| Error::invalid(format!("the table has no row {row}")))?;
        Ok((self.batch(number)?, row + location.rows - location.end_row))
    }

    /// The shard that holds `row`, which the table has, and the number of rows before it there.
    pub(super) fn place_in_shard(&self, row: usize) -> (&str, usize) {
        let shard = self.batches[self.batch_of_row(row)].shard;
        (&self.shards[shard], row - self.rows_of_shard(shard).start)
    }

    /// The shard that holds `row`, if it is on a server and that row alone is better fetched than its batch.
    ///
    /// `digest` is that of the row's own bytes.
    pub(super) fn shard_to_fetch_row_from(&self, row: usize, digest: &Digest) -> Option<&str> {
        let number = self.batch_of_row(row);
        let (stored, demand) = self.fetched_singly.get(number)?.as_ref()?;
        let path = &self.shards[self.batches[number].shard];
        let is_in_memory = self.cache().batches.peek(&number).is_some();
        let is_batch_better = is_in_memory
            || self.files.has_part(path, &stored.digest)
            || (!self.files.has_part(path, digest) && demand.wants_whole_batch(row));
        (!is_batch_better).then_some(path)
    }

    /// A batch by its position in the table, if it is decoded already.
    pub(super) fn batch_in_memory(&self, number: usize) -> Option<Arc<DecodedBatch>> {
        self.cache().batches.get(&number).cloned()
    }

    /// A batch by its position in the table.
    pub(super) fn batch(&self, number: usize) -> Result<Arc<DecodedBatch>> {
        let open_shard = {
            let cache = self.cache();
            if let Some(decoded) = cache.batches.get(&number) {
                return Ok(decoded.clone());
            }
            cache.shards[self.batches[number].shard].upgrade()
        };
        self.check_with_neighbours(number);
        self.decode(number, self.open_shard_of(number, open_shard)?)
    }

    /// At the first read of a server's batch that is cached, has its neighbours hashed too, on other cores.
    ///
    /// Without an index, several whole shards are hashed at once, so many lookups would otherwise be faster that way.
    fn check_with_neighbours(&self, number: usize) {
        let is_new_in_cache = |&number: &usize| {
            let Some(Some((stored, demand))) = self.fetched_singly.get(number) else { return false };
            stored.body_bytes >= CHECKED_TOGETHER_FROM_BYTES
                && demand.is_first_read()
                && self.files.has_part(&self.shards[self.batches[number].shard], &stored.digest)
        };
        if self.files.reads_are_costly() && is_new_in_cache(&number) {
            let count = core_count().min(CHECKED_TOGETHER);
            let neighbours = (number - number % count..).take(count).filter(is_new_in_cache);
            // A fault is reported when its batch is read.
            let _ = self.open_group(&Vec::from_iter(neighbours.chain([number])), &[]);
        }
    }

    /// Decodes the batch at position `number` from a shard that has it at this index, and keeps it in memory.
    pub(super) fn decode(
        &self,
        number: usize,
        (shard, index_in_shard): (Arc<Shard>, usize),
    ) -> Result<Arc<DecodedBatch>> {
        let location = BatchLocation { index_in_shard, ..self.batches[number] };
        let expanded_bytes = location.expanded_bytes_in(&shard)?;
        let batch = shard.batch(location.index_in_shard)?;
        let vectors = VectorColumn::if_embedded(&batch)?;
        let fetched_bytes = if self.files.copies_reads() { shard.stored_bytes(location.index_in_shard) } else { 0 };
        let is_part = self.single(number).is_some();
        let weight = expanded_bytes.max(if is_part { self.files.weight_of_part(fetched_bytes) } else { fetched_bytes });

        let mut cache = self.cache();
        cache.shards[location.shard] = Arc::downgrade(&shard);
        let decoded = Arc::new(DecodedBatch { batch, vectors, expanded_bytes, fetched_bytes, weight, shard });
        cache.batches.insert(number, decoded.clone());
        Ok(decoded)
    }
}

impl BatchLocation {
    /// The memory that the batch takes, provided that the reopened shard still has it.
    fn expanded_bytes_in(&self, shard: &Shard) -> Result<u64> {
        if self.index_in_shard < shard.batch_count() {
            let size = shard.batch_size(self.index_in_shard)?;
            if size.rows == self.rows {
                return Ok(size.expanded_bytes);
            }
        }
        Err(Error::broken(RuleCode::ShardCorrupt, "has changed since the package was opened").in_file(shard.path()))
    }
}
