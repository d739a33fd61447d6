//! Keeps the batches of tokens that lookups have decoded.

use std::sync::Mutex;

use quick_cache::Weighter;
use quick_cache::unsync::Cache;

use super::SectionCursor;
use super::row_finder::{CACHED_BYTES, cache_weight};
use crate::error::Result;
use crate::threads::{PerProcess, locked};

/// A cursor, and the bytes that it holds.
type Weighed = (SectionCursor, u64);

/// For a batch of vectors, a cursor at its first object's tokens. Writers cut both files into the same batches.
#[derive(Debug, Default)]
pub(super) struct TokenCursors(PerProcess<Mutex<Cache<usize, Weighed, CursorWeight>>>);

#[derive(Debug, Clone)]
struct CursorWeight;

impl Weighter<usize, Weighed> for CursorWeight {
    fn weight(&self, _: &usize, (_, bytes): &Weighed) -> u64 {
        cache_weight(*bytes)
    }
}

impl TokenCursors {
    /// The cursor for the batch of vectors at position `batch`. `open` gives it if it is not kept.
    pub(super) fn at_batch(
        &self,
        batch: usize,
        open: impl FnOnce() -> Result<Option<Weighed>>,
    ) -> Result<Option<SectionCursor>> {
        const EXPECTED_BATCHES: usize = 256;
        let cache = self.0.get_or_init(|| Cache::with_weighter(EXPECTED_BATCHES, CACHED_BYTES, CursorWeight).into());
        if let Some((cursor, _)) = locked(cache).get(&batch) {
            return Ok(Some(cursor.clone()));
        }
        let Some((cursor, bytes)) = open()? else { return Ok(None) };
        locked(cache).insert(batch, (cursor.clone(), bytes));
        Ok(Some(cursor))
    }
}
