//! From the number of a row in a table to its batch.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::scanner::resolve;
use crate::error::{Error, InFile, Result};
use crate::format::RuleCode;
use crate::format::rows::VectorColumn;
use crate::parallel::locked;
use crate::progress;
use crate::shard::Shard;

/// Plain batches cost only their description, and each may keep a map alive.
const CACHED_BATCHES: usize = 8192;
/// Compressed batches cost their decompressed size.
const CACHED_BYTES: u64 = 128 << 20;

#[derive(Debug)]
pub(super) struct RowFinder {
    schema: SchemaRef,
    paths: Vec<PathBuf>,
    places: Vec<Place>,
    cache: Mutex<Cache>,
}

#[derive(Debug, Clone, Copy)]
struct Place {
    end_row: usize,
    rows: usize,
    shard: usize,
    batch: usize,
}

#[derive(Debug)]
pub(super) struct Decoded {
    pub(super) batch: RecordBatch,
    pub(super) vectors: Option<VectorColumn>,
    expanded_bytes: u64,
    _shard: Arc<Shard>,
}

#[derive(Debug)]
struct Cache {
    batches: Vec<Option<Arc<Decoded>>>,
    shards: Vec<Weak<Shard>>,
    oldest_first: VecDeque<usize>,
    bytes: u64,
}

impl RowFinder {
    /// Passes over the table once, and shows each batch's first column to `on_keys`.
    pub(super) fn build(
        root: &Path,
        shards: &[String],
        schema: SchemaRef,
        mut on_keys: impl FnMut(&RecordBatch) -> Result<()>,
    ) -> Result<Self> {
        let paths = resolve(root, shards)?;
        let (mut places, mut end_row) = (Vec::new(), 0);
        for (number, path) in paths.iter().enumerate() {
            let shard = Shard::open(path, &schema)?;
            for batch in 0..shard.batch_count() {
                progress::check_cancelled()?;
                let keys = shard.keys(batch)?;
                on_keys(&keys).in_file(path)?;
                end_row += keys.num_rows();
                places.push(Place { end_row, rows: keys.num_rows(), shard: number, batch });
            }
        }
        let (batches, shards) = (vec![None; places.len()], paths.iter().map(|_| Weak::new()).collect());
        let cache = Mutex::new(Cache { batches, shards, oldest_first: VecDeque::new(), bytes: 0 });
        Ok(Self { schema, paths, places, cache })
    }

    /// The number of the batch that holds `row`, and the row's position in it.
    pub(super) fn locate(&self, row: usize) -> Result<(usize, usize)> {
        let number = self.places.partition_point(|place| place.end_row <= row);
        let place = self.places.get(number).ok_or_else(|| Error::invalid(format!("the table has no row {row}")))?;
        Ok((number, row + place.rows - place.end_row))
    }

    pub(super) fn batch(&self, number: usize) -> Result<Arc<Decoded>> {
        let place = self.places[number];
        let mapped = {
            let cache = locked(&self.cache);
            if let Some(decoded) = &cache.batches[number] {
                return Ok(decoded.clone());
            }
            cache.shards[place.shard].upgrade()
        };
        let path = &self.paths[place.shard];
        let shard = mapped.map_or_else(|| Shard::open(path, &self.schema).map(Arc::new), Ok)?;
        let size = (place.batch < shard.batch_count()).then(|| shard.batch_size(place.batch)).transpose()?;
        let changed =
            || Error::broken(RuleCode::ShardCorrupt, "has changed since the package was opened").in_file(path);
        let expanded_bytes = size.filter(|size| size.rows == place.rows).ok_or_else(changed)?.expanded_bytes;
        let batch = shard.batch(place.batch)?;
        let vectors = batch.column_by_name("vectors").map(|_| VectorColumn::of(&batch)).transpose()?;

        let mut cache = locked(&self.cache);
        cache.shards[place.shard] = Arc::downgrade(&shard);
        let decoded = Arc::new(Decoded { batch, vectors, expanded_bytes, _shard: shard });
        cache.keep(number, &decoded);
        Ok(decoded)
    }
}

impl Cache {
    fn keep(&mut self, number: usize, decoded: &Arc<Decoded>) {
        if self.batches[number].replace(decoded.clone()).is_some() {
            return;
        }
        self.bytes += decoded.expanded_bytes;
        while (self.bytes > CACHED_BYTES || self.oldest_first.len() >= CACHED_BATCHES)
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.bytes -= self.batches[oldest].take().map_or(0, |dropped| dropped.expanded_bytes);
        }
        self.oldest_first.push_back(number);
    }
}
