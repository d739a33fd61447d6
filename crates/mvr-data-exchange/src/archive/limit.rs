//! The limit on what an archive may unpack to.

use mvr_data::limits::{self, Limit};

/// The default limit on unpacked size over archive size. Real data compresses far less than this.
const LARGEST_RATIO: u64 = 200;

/// What a file or folder takes on disk, however small it is.
const BLOCK_BYTES: u64 = 4096;

/// The limit on what an archive of this size may unpack to.
pub(super) fn unpacked_limit(archive_bytes: u64) -> Limit {
    limits::UNPACKED_BYTES.at_least(archive_bytes.saturating_mul(LARGEST_RATIO))
}

/// The bytes that a member counts towards [`unpacked_limit`].
pub(super) fn charged_bytes(name: &str, size: u64) -> u64 {
    // A deep path may create many folders, so each level past the third is charged a block.
    let extra_folders = name.matches('/').count().saturating_sub(3) as u64;
    size.max(BLOCK_BYTES).saturating_add(extra_folders * BLOCK_BYTES)
}
