//! Decodes a shard that may be damaged or hostile.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::FileDecoder;
use arrow_ipc::{Block, CompressionType};
use arrow_schema::SchemaRef;

use super::Compression;
use super::ipc::{Footer, block_range, corrupt, expanded_size, file_decoder, read_message};
use crate::error::{Error, InFile, Result, RuleCode, guard_decoder};
use crate::format::index::StoredBatch;
use crate::format::schema_difference;
use crate::progress;
use crate::storage::{FileHandle, PackageFiles};

/// An open shard whose schema is known to be its table's.
#[derive(Debug)]
pub struct Shard {
    /// The path that messages show.
    path: PathBuf,
    file: Arc<dyn FileHandle>,
    schema: SchemaRef,
    blocks: Vec<Block>,
}

/// What a batch's header declares.
#[derive(Debug, Clone, Copy)]
pub struct BatchSize {
    /// The number of rows.
    pub rows: usize,
    /// The bytes of memory that decompressing the batch takes, or 0 for a plain batch.
    pub expanded_bytes: u64,
    /// The batch's codec.
    pub compression: Compression,
}

impl Shard {
    /// Opens one of a package's files, and checks its footer and schema.
    pub fn open(files: &PackageFiles, path: &str, schema: &SchemaRef) -> Result<Self> {
        Self::open_any(files, path, std::slice::from_ref(schema))
    }

    /// Opens a file that may have any of several schemas. An error tells how it differs from the first.
    pub(crate) fn open_any(files: &PackageFiles, path: &str, schemas: &[SchemaRef]) -> Result<Self> {
        let file = files.open(path)?;
        let path = files.full_name(path);
        let footer = Footer::read(&*file).in_file(&path)?;
        let mut first_difference = None;
        for schema in schemas {
            match schema_difference(&footer.schema, schema) {
                Some(difference) => first_difference = first_difference.or(Some(difference)),
                None => return Ok(Self { path, file, schema: schema.clone(), blocks: footer.batches }),
            }
        }
        Err(Error::broken(RuleCode::SchemaMismatch, first_difference.unwrap_or_default()).in_file(&path))
    }

    /// Opens files one after another, and says which come next.
    pub(crate) fn open_each(
        files: &PackageFiles,
        paths: Vec<String>,
        schema: SchemaRef,
    ) -> impl Iterator<Item = Result<Self>> {
        (0..paths.len()).map(move |position| {
            progress::check_cancelled()?;
            files.read_ahead(&mut paths[position..].iter().map(String::as_str));
            Self::open(files, &paths[position], &schema)
        })
    }

    /// A shard of just one batch of the file at `path`, which an index describes, from that batch's `bytes`.
    pub(crate) fn of_batch(
        files: &PackageFiles,
        path: &str,
        schema: &SchemaRef,
        batch: &StoredBatch,
        bytes: Buffer,
    ) -> Self {
        let block = Block::new(0, batch.header_bytes as i32, batch.body_bytes as i64);
        Self { path: files.full_name(path), file: Arc::new(bytes), schema: schema.clone(), blocks: vec![block] }
    }

    /// Where a batch lies in the file, and its bytes there.
    pub(crate) fn stored_batch(&self, index: usize) -> Result<(Block, Buffer)> {
        let (bytes, _) = self.checked_block(index)?;
        Ok((self.blocks[index], bytes))
    }

    /// The file offset of a batch's last buffer, which holds its last column's values. `None` if it is compressed.
    pub(crate) fn offset_of_last_buffer(&self, index: usize) -> Result<Option<u64>> {
        let (block, bytes) = self.stored_batch(index)?;
        let batch = read_message(&bytes)?.and_then(|(message, _)| message.header_as_record_batch());
        let plain_batch = batch.filter(|batch| batch.compression().is_none());
        let last_buffer = plain_batch.and_then(|batch| batch.buffers()?.iter().next_back());
        Ok(last_buffer.map(|buffer| (block.offset() + i64::from(block.metaDataLength()) + buffer.offset()) as u64))
    }

    /// The number of batches.
    pub fn batch_count(&self) -> usize {
        self.blocks.len()
    }

    /// The file, as messages name it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The bytes that a batch takes in the file.
    pub fn stored_bytes(&self, index: usize) -> u64 {
        let range = block_range(&self.blocks[index]);
        range.end - range.start
    }

    /// Reads and checks a batch's header.
    pub fn batch_size(&self, index: usize) -> Result<BatchSize> {
        let (_, size) = self.checked_block(index)?;
        Ok(size)
    }

    /// One batch, fully validated, under the canonical schema.
    pub fn batch(&self, index: usize) -> Result<RecordBatch> {
        self.decode(index, file_decoder(self.schema.clone()))
    }

    /// Each batch in turn, until the work is cancelled.
    pub fn batches(&self) -> impl Iterator<Item = Result<RecordBatch>> {
        (0..self.batch_count()).map(|index| progress::check_cancelled().and_then(|()| self.batch(index)))
    }

    /// The file's batch, if it has exactly one.
    pub(crate) fn only_batch(&self) -> Result<Option<RecordBatch>> {
        (self.batch_count() == 1).then(|| self.batch(0)).transpose()
    }

    /// The first column of a batch, without decompressing the others.
    pub fn keys(&self, index: usize) -> Result<RecordBatch> {
        self.decode(index, file_decoder(self.schema.clone()).with_projection(vec![0]))
    }

    fn in_batch(&self, index: usize, error: Error) -> Error {
        error.within(format!("batch {index}")).in_file(&self.path)
    }

    fn checked_block(&self, index: usize) -> Result<(Buffer, BatchSize)> {
        let block =
            self.blocks.get(index).ok_or_else(|| self.in_batch(index, corrupt("the shard has no such batch")))?;
        let bytes = self.file.read_range(block_range(block))?;
        let header_length = block.metaDataLength() as usize;
        let size = check_header(&bytes[..header_length], &bytes.slice(header_length));
        Ok((bytes, size.map_err(|error| self.in_batch(index, error))?))
    }

    fn decode(&self, index: usize, decoder: FileDecoder) -> Result<RecordBatch> {
        let (bytes, _) = self.checked_block(index)?;
        // The bytes are in memory, so whatever Arrow reports is about the data.
        match guard_decoder(|| Ok(decoder.read_record_batch(&self.blocks[index], &bytes)?)) {
            Ok(Some(batch)) => Ok(batch),
            Ok(None) => Err(self.in_batch(index, corrupt("it holds no record batch"))),
            Err(cause) => Err(self.in_batch(index, corrupt(cause.message()))),
        }
    }
}

fn check_header(header: &[u8], body: &Buffer) -> Result<BatchSize> {
    let batch = read_message(header)?.and_then(|(message, _)| message.header_as_record_batch());
    let batch = batch.ok_or_else(|| corrupt("it is not a record batch"))?;

    let expanded_bytes = expanded_size(batch, body)?;
    // In our schemas every element takes at least a byte.
    let possible_lengths = 0..=(body.length() + expanded_bytes) as i64;
    for node in batch.nodes().into_iter().flatten() {
        if node.null_count() != 0 {
            return Err(corrupt("a field holds nulls"));
        }
        if !possible_lengths.contains(&node.length()) {
            return Err(corrupt("a field is longer than its data"));
        }
    }
    if !possible_lengths.contains(&batch.length()) {
        return Err(corrupt("it has more rows than data"));
    }
    let compression = match batch.compression().map(|compression| compression.codec()) {
        None => Compression::None,
        Some(CompressionType::LZ4_FRAME) => Compression::Lz4,
        Some(_) => Compression::Zstd,
    };
    Ok(BatchSize { rows: batch.length() as usize, expanded_bytes, compression })
}

#[cfg(test)]
mod tests {
    use arrow_array::{ArrayRef, UInt8Array};
    use arrow_ipc::MetadataVersion;
    use arrow_ipc::writer::{FileWriter, IpcWriteOptions};

    use super::*;
    use crate::error::ErrorKind;
    use crate::storage::MemoryStorage;

    const ROWS: usize = 400_000;

    /// Each byte has four random bits, so that Zstandard halves the column.
    fn noisy_batch() -> RecordBatch {
        let mut state = 1u64;
        let values = (0..ROWS).map(|_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 60) as u8
        });
        let column: ArrayRef = Arc::new(UInt8Array::from_iter_values(values));
        RecordBatch::try_from_iter([("values", column)]).unwrap()
    }

    fn encode(batch: &RecordBatch, options: IpcWriteOptions) -> Vec<u8> {
        let mut writer = FileWriter::try_new_with_options(Vec::new(), &batch.schema(), options).unwrap();
        writer.write(batch).unwrap();
        writer.into_inner().unwrap()
    }

    fn decode(file: &[u8], schema: &SchemaRef) -> Result<RecordBatch> {
        let mut storage = MemoryStorage::default();
        storage.insert("shard.arrow", file);
        Shard::open(&PackageFiles::new(storage), "shard.arrow", schema)?.batch(0)
    }

    #[test]
    fn metadata_v4_reads_with_either_framing_and_under_a_v5_footer() {
        let batch = noisy_batch();
        let encode_as = |version, legacy| encode(&batch, IpcWriteOptions::try_new(8, legacy, version).unwrap());
        let v4 = encode_as(MetadataVersion::V4, false);
        let v5 = encode_as(MetadataVersion::V5, false);
        assert_eq!(v4.len(), v5.len());
        let tail_start = v5.len() - 10;
        let footer_start = tail_start - u32::from_le_bytes(*v5[tail_start..].first_chunk().unwrap()) as usize;
        // PyArrow writes this mixture.
        let mixed = [&v4[..footer_start], &v5[footer_start..]].concat();
        assert!(mixed != v4 && mixed != v5);

        for file in [v4, encode_as(MetadataVersion::V4, true), mixed] {
            assert!(decode(&file, &batch.schema()).unwrap() == batch);
        }
    }

    /// Decodes a Zstandard shard whose column of about 200 kB claims to expand to `declared` bytes.
    fn decode_declaring(declared: u64) -> Error {
        const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
        let batch = noisy_batch();
        let options = IpcWriteOptions::default().try_with_compression(Some(CompressionType::ZSTD)).unwrap();
        let mut file = encode(&batch, options);
        assert!(decode(&file, &batch.schema()).unwrap() == batch);

        let buffer_start = [&(ROWS as u64).to_le_bytes()[..], &ZSTD_MAGIC].concat();
        let position = file.windows(buffer_start.len()).position(|bytes| bytes == buffer_start).unwrap();
        file[position..position + 8].copy_from_slice(&declared.to_le_bytes());
        decode(&file, &batch.schema()).unwrap_err()
    }

    #[test]
    fn a_batch_past_the_limit_is_not_called_corrupt() {
        let error = decode_declaring(2 << 30);
        assert_eq!(error.code(), None, "{error}");
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert!(error.message().contains("set MVR_DATA_MAX_BATCH_BYTES"), "{error}");
    }

    #[test]
    fn a_size_that_no_codec_can_reach_is_corrupt() {
        let error = decode_declaring(1 << 40);
        assert_eq!(error.code(), Some(RuleCode::ShardCorrupt), "{error}");
        assert_eq!(error.kind(), ErrorKind::Damaged);
    }
}
