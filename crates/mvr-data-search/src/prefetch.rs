//! Asks for memory before it is needed, so that waiting for it overlaps with arithmetic.

const CACHE_LINE: usize = 64;

/// Asks for the cache line at `address`, which need not be valid. It goes to the nearest cache, or to the second.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(crate) fn prefetch<const TO_NEAREST: bool>(address: *const u8) {
    // SAFETY: a prefetch is a hint. It reads nothing and cannot fault, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        if TO_NEAREST {
            _mm_prefetch::<_MM_HINT_T0>(address.cast())
        } else {
            _mm_prefetch::<_MM_HINT_T1>(address.cast())
        }
    }
}

/// Asks for the start of `bytes`. The processor's own prefetcher finds the rest.
#[inline]
pub(crate) fn prefetch_start(bytes: &[u8]) {
    const MOST_LINES: usize = 64;
    bytes.chunks(CACHE_LINE).take(MOST_LINES).for_each(|line| prefetch::<true>(line.as_ptr()));
}

/// Asks for as many of `bytes` as arrive while a kernel scores one tile, and returns the rest.
#[inline(always)]
pub(crate) fn prefetch_some(bytes: &[u8]) -> &[u8] {
    const BYTES_PER_TILE: usize = 64 * CACHE_LINE;
    let (now, later) = bytes.split_at(bytes.len().min(BYTES_PER_TILE));
    now.chunks(CACHE_LINE).for_each(|line| prefetch::<false>(line.as_ptr()));
    later
}

/// The memory after some objects, where the next ones usually are. A kernel asks for it as it goes.
pub(crate) struct Upcoming {
    next: *const u8,
    /// How much is asked for each time that a kernel takes a vector.
    bytes_per_vector: usize,
}

impl Upcoming {
    /// What follows `last`, whose vectors have this size. The kernel takes each vector `passes` times.
    pub(crate) fn after(last: &[u8], vector_bytes: usize, passes: usize) -> Self {
        Self { next: last.as_ptr_range().end, bytes_per_vector: vector_bytes / passes }
    }

    #[inline(always)]
    pub(crate) fn advance(&mut self, vectors: usize) {
        let bytes = vectors * self.bytes_per_vector;
        for line in 0..bytes.div_ceil(CACHE_LINE) {
            prefetch::<false>(self.next.wrapping_add(line * CACHE_LINE));
        }
        self.next = self.next.wrapping_add(bytes);
    }
}
