//! Cuts queries and objects into pieces that fit the caches.

use std::ops::Range;

use mvr_data::Matrix;

/// The size of a group of objects, chosen to stay in the L2 cache.
pub(super) const GROUP_BYTES: usize = 192 << 10;
/// The most objects in a group.
const GROUP_OBJECTS: usize = 64;
/// The query vectors in a block. It bounds the scratch space for a group's best matches.
const BLOCK_VECTORS: usize = 2048;
/// The query vectors in the widest panel of any kernel.
pub(crate) const PANEL_VECTORS: usize = 32;

/// Cuts `items` into consecutive ranges. Each ends with the item that brings its total size to `limit`.
pub(crate) fn split_by_size(items: Range<usize>, limit: usize, size: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = items.start;
    let mut total = 0;
    for item in items.clone() {
        total += size(item);
        if total >= limit || item + 1 == items.end {
            ranges.push(start..item + 1);
            start = item + 1;
            total = 0;
        }
    }
    ranges
}

/// The queries that a kernel takes in one call each.
pub(crate) fn query_blocks(queries: &[Matrix<'_>]) -> Vec<Range<usize>> {
    split_by_size(0..queries.len(), BLOCK_VECTORS, |query| queries[query].rows())
}

/// The objects that a kernel takes in one call each, given how many vectors each has.
pub(crate) fn object_groups<T>(count: usize, dimension: usize, vectors: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    let bytes = |object| (vectors(object) * dimension * size_of::<T>()).max(GROUP_BYTES / GROUP_OBJECTS);
    split_by_size(0..count, GROUP_BYTES, bytes)
}
