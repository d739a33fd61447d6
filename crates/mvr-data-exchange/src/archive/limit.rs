//! How an archive's members count towards the limit on its unpacked size.

/// What a file or folder takes on disk, however small it is.
const BLOCK_BYTES: u64 = 4096;

/// The bytes that a member counts towards the limit.
pub(super) fn charged_bytes(name: &str, size: u64) -> u64 {
    // A deep path may create many folders, so each level past the third is charged a block.
    let extra_folders = name.matches('/').count().saturating_sub(3) as u64;
    size.max(BLOCK_BYTES).saturating_add(extra_folders * BLOCK_BYTES)
}
