//! Decides between fetching one packed payload and fetching the batch around it, which is thousands of times larger.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// The number of consecutive rows that are taken for a scan, which will want the rest of the batch too.
const SCAN_LENGTH: usize = 8;
/// The number of scattered rows after which the batch is worth having in the cache.
const FIRST_THRESHOLD: usize = 16;
/// The misses between later fetches. A batch that is still missed does not fit the cache, so it is fetched rarely.
const LATER_THRESHOLD: usize = 512;

/// The reads of one batch that did not find it in memory. Threads may race, since it is only a guess.
#[derive(Debug, Default)]
pub(super) struct Demand {
    is_read: AtomicBool,
    misses: AtomicUsize,
    last_row: AtomicUsize,
    rows_in_a_row: AtomicUsize,
}

impl Demand {
    /// True the first time that it is asked.
    pub(super) fn is_first_read(&self) -> bool {
        !self.is_read.swap(true, Relaxed)
    }

    /// Records a miss, and says whether the whole batch is to be fetched for it.
    pub(super) fn wants_whole_batch(&self, row: usize) -> bool {
        let misses = self.misses.fetch_add(1, Relaxed) + 1;
        let is_next_row = self.last_row.swap(row, Relaxed) + 1 == row;
        let rows_in_a_row = if is_next_row { self.rows_in_a_row.load(Relaxed) + 1 } else { 1 };
        self.rows_in_a_row.store(rows_in_a_row, Relaxed);
        rows_in_a_row >= SCAN_LENGTH || misses == FIRST_THRESHOLD || misses.is_multiple_of(LATER_THRESHOLD)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_soon_gets_the_batch_and_scattered_reads_rarely_do() {
        let demand = Demand::default();
        let fetches: Vec<_> = (1..=1100).filter(|miss| demand.wants_whole_batch(miss * 2)).collect();
        assert_eq!(fetches, [16, 512, 1024]);
        assert_eq!((0..100).position(|row| demand.wants_whole_batch(row)), Some(7));
    }
}
