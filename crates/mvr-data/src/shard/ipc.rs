//! The framing of Arrow IPC data, checked before Arrow's decoder slices or allocates by it.
//!
//! Shards and the Arrow files that users import both pass through here. Damage is reported as `shard-corrupt`.

use std::fmt::Display;
use std::ops::Range;

use arrow_buffer::Buffer;
use arrow_ipc::reader::FileDecoder;
use arrow_ipc::{Block, CompressionType, Message, MetadataVersion};
use arrow_schema::{Schema, SchemaRef};

use crate::error::{Error, Result, RuleCode, guard_decoder};
use crate::limits;
use crate::storage::FileHandle;

const MAGIC: &[u8] = b"ARROW1";
/// The size of the magic bytes at the start, with their padding.
const HEAD_BYTES: u64 = 8;
/// The size of the footer's length and the magic bytes at the end.
const TAIL_BYTES: u64 = 10;
/// The marker before each message, except in files from before Arrow 0.15.
const CONTINUATION: [u8; 4] = [0xff; 4];
const GIT_LFS_POINTER: &[u8] = b"version https://git-lfs";

pub(super) fn corrupt(cause: impl Display) -> Error {
    Error::broken(RuleCode::ShardCorrupt, cause)
}

/// The end of an IPC file, which says where its messages are. Each block is known to lie within the file.
#[derive(Debug)]
pub struct Footer {
    /// The schema of every batch.
    pub schema: Schema,
    /// The dictionary batches.
    pub dictionaries: Vec<Block>,
    /// The record batches.
    pub batches: Vec<Block>,
}

impl Footer {
    /// Reads the start and the end of the file, and nothing between them.
    pub fn read(file: &dyn FileHandle) -> Result<Self> {
        check_start(&file.read_range(0..file.length().min(GIT_LFS_POINTER.len() as u64))?)?;
        let range = footer_range(file)?;
        let bytes = file.read_range(range.clone())?;
        let footer = arrow_ipc::root_as_footer(&bytes).map_err(|_| corrupt("its footer does not decode"))?;

        let schema = footer.schema().ok_or_else(|| corrupt("its footer has no schema"))?;
        if schema.endianness() != arrow_ipc::Endianness::Little {
            return Err(corrupt("is not little-endian"));
        }
        let schema = guard_decoder(|| Ok(arrow_ipc::convert::try_fb_to_schema(schema)?)).map_err(corrupt)?;

        let dictionaries: Vec<Block> = footer.dictionaries().into_iter().flatten().copied().collect();
        let batches: Vec<Block> = footer.recordBatches().into_iter().flatten().copied().collect();
        check_blocks(batches.iter().chain(&dictionaries), range.start)?;
        Ok(Self { schema, dictionaries, batches })
    }
}

fn check_start(start: &[u8]) -> Result<()> {
    if start.starts_with(&CONTINUATION) {
        return Err(corrupt("is an Arrow IPC stream, but a shard must be an IPC file"));
    }
    if start.starts_with(GIT_LFS_POINTER) {
        return Err(corrupt("is a Git LFS pointer; fetch the data with `git lfs pull`"));
    }
    if !start.starts_with(MAGIC) {
        return Err(corrupt("is not an Arrow IPC file"));
    }
    Ok(())
}

fn footer_range(file: &dyn FileHandle) -> Result<Range<u64>> {
    let end = file.length().checked_sub(TAIL_BYTES).ok_or_else(|| corrupt("is cut short"))?;
    let tail = file.read_range(end..file.length())?;
    let length = tail.first_chunk().and_then(|tail| arrow_ipc::reader::read_footer_length(*tail).ok());
    let length = length.ok_or_else(|| corrupt("is cut short or has a bad end"))?;
    match end.checked_sub(length as u64) {
        Some(start) if start >= HEAD_BYTES => Ok(start..end),
        _ => Err(corrupt("its footer is longer than the file")),
    }
}

/// The range that `offset` and `length` declare, if it lies within `size` bytes.
fn declared_range(offset: i64, length: i64, size: u64) -> Option<Range<u64>> {
    let start = u64::try_from(offset).ok()?;
    let end = start.checked_add(u64::try_from(length).ok()?)?;
    (end <= size).then_some(start..end)
}

fn check_blocks<'a>(blocks: impl Iterator<Item = &'a Block>, footer_start: u64) -> Result<()> {
    // Blocks that overlap could make a small file stand for any amount of data.
    let mut unclaimed = footer_start;
    for (index, block) in blocks.enumerate() {
        let outside = || corrupt(format!("batch {index} lies outside the file"));
        let header_length = i64::from(block.metaDataLength());
        if header_length < HEAD_BYTES as i64 || block.bodyLength() < 0 {
            return Err(outside());
        }
        let length = header_length.checked_add(block.bodyLength()).ok_or_else(outside)?;
        declared_range(block.offset(), length, footer_start).ok_or_else(outside)?;
        unclaimed = unclaimed.checked_sub(length as u64).ok_or_else(outside)?;
    }
    Ok(())
}

/// Where a block of a [`Footer`] lies: its header, then its body.
pub fn block_range(block: &Block) -> Range<u64> {
    let start = block.offset() as u64;
    start..start + block.metaDataLength() as u64 + block.bodyLength() as u64
}

/// Parses the header that `bytes` start with, and returns the bytes after it too. `None` marks the end of a stream.
pub fn read_message(bytes: &[u8]) -> Result<Option<(Message<'_>, &[u8])>> {
    let undecodable = || corrupt("its header does not decode");
    let unmarked = bytes.strip_prefix(&CONTINUATION).unwrap_or(bytes);
    let (length, rest) = unmarked.split_first_chunk().ok_or_else(undecodable)?;
    let (header, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or_else(undecodable)?;
    if header.is_empty() {
        return Ok(None);
    }
    let message = arrow_ipc::root_as_message(header).map_err(|_| undecodable())?;
    if !matches!(message.version(), MetadataVersion::V4 | MetadataVersion::V5) {
        return Err(corrupt("its Arrow metadata version is neither V4 nor V5"));
    }
    Ok(Some((message, rest)))
}

/// Arrow's decoder for the blocks of a file. [`read_message`] has checked each block's version.
pub fn file_decoder(schema: SchemaRef) -> FileDecoder {
    // V1 tells Arrow to go by each message's own version. PyArrow writes V4 messages under a V5 footer.
    FileDecoder::new(schema, MetadataVersion::V1)
}

/// The most that a codec can expand a byte to: a run costs LZ4 a byte for each 255, and Zstandard 4 for each 128 KiB.
fn largest_ratio(codec: CompressionType) -> u64 {
    if codec == CompressionType::LZ4_FRAME { 256 } else { 32 << 10 }
}

/// The memory that decompressing a batch takes: none for a plain one. Past the limit, it is refused.
pub fn expanded_size(batch: arrow_ipc::RecordBatch<'_>, body: &Buffer) -> Result<u64> {
    let mut expanded_bytes = 0u64;
    for buffer in batch.buffers().into_iter().flatten() {
        let range = declared_range(buffer.offset(), buffer.length(), body.length());
        let range = range.ok_or_else(|| corrupt("a buffer lies outside it"))?;
        let stored = &body[range.start as usize..range.end as usize];
        let Some(compression) = batch.compression() else { continue };
        let Some(declared) = stored.first_chunk() else { continue };
        // -1 marks a buffer that was left plain.
        let declared = i64::from_le_bytes(*declared).max(0) as u64;
        if declared / largest_ratio(compression.codec()) > stored.len() as u64 {
            return Err(corrupt(format!(
                "a buffer of {} bytes cannot expand to the {declared} that it declares, whatever {} allows",
                stored.len(),
                limits::BATCH_BYTES.variable()
            )));
        }
        expanded_bytes = expanded_bytes.saturating_add(declared);
    }
    if expanded_bytes > 0 {
        limits::BATCH_BYTES.check(expanded_bytes, &format!("its decompressed size, {expanded_bytes} bytes,"))?;
    }
    Ok(expanded_bytes)
}
