//! Keeps the batches of tokens that lookups have decoded.

use std::sync::{Arc, Mutex};

use quick_cache::Weighter;
use quick_cache::unsync::Cache;

use super::SectionCursor;
use super::row_finder::{CACHED_BYTES, cache_weight};
use crate::error::Result;
use crate::threads::{PerProcess, locked};

/// A shard's first row in its table; and the first row of a batch of its tokens, or `None` for their file alone.
type Place = (usize, Option<usize>);

#[derive(Debug, Clone)]
struct Kept {
    cursor: SectionCursor,
    /// The first row of each batch in the cursor's file.
    batch_starts: Arc<[usize]>,
    /// The memory that the cursor holds.
    bytes: u64,
}

/// A table's open files of tokens, and cursors at the starts of their decoded batches.
#[derive(Debug, Default)]
pub(super) struct TokenCursors(PerProcess<Mutex<Cache<Place, Kept, CursorWeight>>>);

#[derive(Debug, Clone)]
struct CursorWeight;

impl Weighter<Place, Kept> for CursorWeight {
    fn weight(&self, _: &Place, kept: &Kept) -> u64 {
        cache_weight(kept.bytes)
    }
}

impl TokenCursors {
    /// A cursor at `row` of the shard whose first row is `shard_start`. `open` gives one at the shard's start.
    pub(super) fn at_row(
        &self,
        shard_start: usize,
        row: usize,
        is_file_in_memory: bool,
        open: impl FnOnce() -> Result<Option<SectionCursor>>,
    ) -> Result<Option<SectionCursor>> {
        let open_file = || {
            let Some(cursor) = open()? else { return Ok(None) };
            let bytes = if is_file_in_memory { cursor.stored_bytes() } else { 0 };
            Ok(Some(Kept { batch_starts: cursor.batch_starts()?.into(), cursor, bytes }))
        };
        let Some(mut file) = self.kept_or((shard_start, None), open_file)? else { return Ok(None) };
        let batch_start = file.batch_starts.iter().copied().rfind(|&start| start <= row).unwrap_or(0);
        let decode_batch = || {
            file.cursor.skip(batch_start);
            file.bytes += file.cursor.load()?;
            Ok(Some(file))
        };
        Ok(self.kept_or((shard_start, Some(batch_start)), decode_batch)?.map(|mut batch| {
            batch.cursor.skip(row - batch_start);
            batch.cursor
        }))
    }

    fn kept_or(&self, place: Place, make: impl FnOnce() -> Result<Option<Kept>>) -> Result<Option<Kept>> {
        const EXPECTED_BATCHES: usize = 256;
        let cache = self.0.get_or_init(|| Cache::with_weighter(EXPECTED_BATCHES, CACHED_BYTES, CursorWeight).into());
        if let Some(kept) = locked(cache).get(&place) {
            return Ok(Some(kept.clone()));
        }
        Ok(make()?.inspect(|kept| locked(cache).insert(place, kept.clone())))
    }
}
