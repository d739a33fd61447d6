//! Decodes an IPC file that may be damaged or hostile. Every bound is checked before Arrow slices by it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::FileDecoder;
use arrow_ipc::{Block, MetadataVersion};
use arrow_schema::SchemaRef;

use super::map_file;
use crate::error::{Error, InFile, Result, without_panic};
use crate::format::{RuleCode, schema_difference};
use crate::{files, limits};

const MAGIC: &[u8] = b"ARROW1";
const HEAD_BYTES: usize = 8;
const TAIL_BYTES: usize = 10;

fn corrupt(cause: impl Display) -> Error {
    Error::broken(RuleCode::ShardCorrupt, cause)
}

/// A mapped shard whose schema is known to be its table's.
#[derive(Debug)]
pub struct Shard {
    path: PathBuf,
    bytes: Buffer,
    schema: SchemaRef,
    version: MetadataVersion,
    blocks: Vec<Block>,
}

/// What a batch's header declares.
#[derive(Debug, Clone, Copy)]
pub struct BatchSize {
    /// Its rows.
    pub rows: usize,
    /// The memory that decompressing it takes; none for a plain batch.
    pub expanded_bytes: u64,
}

impl Shard {
    /// Maps the file, and checks its footer and schema.
    pub fn open(path: &Path, schema: &SchemaRef) -> Result<Self> {
        Self::from_bytes(map_file(&files::open(path)?.0).in_file(path)?, path, schema)
    }

    /// The same, for bytes in memory. `path` is only for messages.
    pub fn from_bytes(bytes: Buffer, path: &Path, schema: &SchemaRef) -> Result<Self> {
        let (version, blocks) = read_footer(&bytes, schema).in_file(path)?;
        Ok(Self { path: path.into(), bytes, schema: schema.clone(), version, blocks })
    }

    /// The number of batches.
    pub fn batch_count(&self) -> usize {
        self.blocks.len()
    }

    /// The number of rows, from the batches' headers alone.
    pub fn row_count(&self) -> Result<usize> {
        (0..self.batch_count()).map(|index| Ok(self.batch_size(index)?.rows)).sum()
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The bytes that a batch takes in the file.
    pub fn stored_bytes(&self, index: usize) -> u64 {
        self.block_bytes(index).len() as u64
    }

    fn block_bytes(&self, index: usize) -> Buffer {
        let block = &self.blocks[index];
        self.bytes
            .slice_with_length(block.offset() as usize, block.metaDataLength() as usize + block.bodyLength() as usize)
    }

    fn fault(&self, index: usize, cause: &Error) -> Error {
        corrupt(format!("batch {index}: {}", cause.message())).in_file(&self.path)
    }

    /// Checks a batch's header.
    pub fn batch_size(&self, index: usize) -> Result<BatchSize> {
        let bytes = self.block_bytes(index);
        let (header, body) = bytes.split_at(self.blocks[index].metaDataLength() as usize);
        read_header(header, body).map_err(|cause| self.fault(index, &cause))
    }

    /// One batch, fully validated, under the canonical schema.
    pub fn batch(&self, index: usize) -> Result<RecordBatch> {
        self.decode(index, FileDecoder::new(self.schema.clone(), self.version))
    }

    /// The first column of a batch, without decompressing the others.
    pub fn keys(&self, index: usize) -> Result<RecordBatch> {
        self.decode(index, FileDecoder::new(self.schema.clone(), self.version).with_projection(vec![0]))
    }

    fn decode(&self, index: usize, decoder: FileDecoder) -> Result<RecordBatch> {
        self.batch_size(index)?;
        let decode = || {
            let batch = decoder.read_record_batch(&self.blocks[index], &self.block_bytes(index))?;
            batch.ok_or_else(|| corrupt("it holds no record batch"))
        };
        without_panic(decode).map_err(|cause| self.fault(index, &cause))
    }
}

fn read_footer(bytes: &[u8], expected: &SchemaRef) -> Result<(MetadataVersion, Vec<Block>)> {
    if bytes.starts_with(&[0xff; 4]) {
        return Err(corrupt("is an Arrow IPC stream, and a shard must be an IPC file"));
    }
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(corrupt("is a Git LFS pointer; fetch the data with `git lfs pull`"));
    }
    if !bytes.starts_with(MAGIC) {
        return Err(corrupt("is not an Arrow IPC file"));
    }
    let (rest, tail) = bytes.split_last_chunk::<TAIL_BYTES>().ok_or_else(|| corrupt("is cut short"))?;
    let length = arrow_ipc::reader::read_footer_length(*tail).map_err(|_| corrupt("is cut short or has a bad end"))?;
    let start = rest.len().checked_sub(length).filter(|&start| start >= HEAD_BYTES);
    let start = start.ok_or_else(|| corrupt("its footer is longer than the file"))?;
    let footer = arrow_ipc::root_as_footer(&rest[start..]).map_err(|_| corrupt("its footer does not decode"))?;

    let schema = footer.schema().ok_or_else(|| corrupt("its footer has no schema"))?;
    if schema.endianness() != arrow_ipc::Endianness::Little {
        return Err(corrupt("is not little-endian"));
    }
    let schema = without_panic(|| Ok(arrow_ipc::convert::try_fb_to_schema(schema)?)).map_err(corrupt)?;
    if let Some(difference) = schema_difference(&schema, expected) {
        return Err(Error::broken(RuleCode::SchemaMismatch, difference));
    }

    let blocks: Vec<Block> = footer.recordBatches().into_iter().flatten().copied().collect();
    // Blocks that overlap could make a small file stand for any amount of data.
    let mut unclaimed = start;
    for (index, block) in blocks.iter().enumerate() {
        let span = usize::try_from(block.metaDataLength()).ok().filter(|&header| header >= HEAD_BYTES);
        let span =
            span.zip(usize::try_from(block.bodyLength()).ok()).and_then(|(header, body)| header.checked_add(body));
        let fits = |&span: &usize| span <= unclaimed && within(block.offset(), span as i64, start).is_some();
        unclaimed -= span.filter(fits).ok_or_else(|| corrupt(format!("batch {index} lies outside the file")))?;
    }
    Ok((footer.version(), blocks))
}

fn within(offset: i64, length: i64, size: usize) -> Option<std::ops::Range<usize>> {
    let start = usize::try_from(offset).ok()?;
    let end = start.checked_add(usize::try_from(length).ok()?)?;
    (end <= size).then_some(start..end)
}

fn read_header(header: &[u8], body: &[u8]) -> Result<BatchSize> {
    // Files from before Arrow 0.15 have no continuation marker.
    let message = &header[if header.starts_with(&[0xff; 4]) { 8 } else { 4 }..];
    let message = arrow_ipc::root_as_message(message).map_err(|_| corrupt("its header does not decode"))?;
    let batch = message.header_as_record_batch().ok_or_else(|| corrupt("it is not a record batch"))?;

    let expanded_bytes = expanded_size(batch, body)?;
    // In our schemas every element takes at least a byte.
    let possible = 0..=(body.len() as u64 + expanded_bytes) as i64;
    for node in batch.nodes().into_iter().flatten() {
        if node.null_count() != 0 {
            return Err(corrupt("a field holds nulls"));
        }
        if !possible.contains(&node.length()) {
            return Err(corrupt("a field is longer than its data"));
        }
    }
    if !possible.contains(&batch.length()) {
        return Err(corrupt("it has more rows than data"));
    }
    Ok(BatchSize { rows: batch.length() as usize, expanded_bytes })
}

/// The memory that decompressing a batch takes, if that is within the limit.
pub fn expanded_size(batch: arrow_ipc::RecordBatch<'_>, body: &[u8]) -> Result<u64> {
    let mut expanded_bytes = 0u64;
    for buffer in batch.buffers().into_iter().flatten() {
        let range = within(buffer.offset(), buffer.length(), body.len());
        let bytes = &body[range.ok_or_else(|| corrupt("a buffer lies outside it"))?];
        if let (Some(_), Some(declared)) = (batch.compression(), bytes.first_chunk()) {
            expanded_bytes = expanded_bytes.saturating_add(i64::from_le_bytes(*declared).max(0) as u64);
        }
    }
    if expanded_bytes > 0 {
        limits::BATCH_BYTES.check(expanded_bytes, &format!("its decompressed size, {expanded_bytes} bytes,"))?;
    }
    Ok(expanded_bytes)
}
