//! Parquet files.

use std::fs::File;
use std::io;
use std::io::{BufReader, Read};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use arrow_array::{RecordBatchIterator, RecordBatchReader};
use bytes::Bytes;
use itertools::Itertools;
use mvr_data::error::guard_decoder;
use mvr_data::threads::locked;
use mvr_data::{Error, Result};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::basic::{Encoding, Type};
use parquet::column::page::{Page, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

pub(crate) fn batches(file: impl ChunkReader + Clone + 'static) -> Result<Box<dyn RecordBatchReader + Send>> {
    let unreadable = |error| Error::invalid(format!("cannot be read as Parquet: {error}"));
    let metadata = guard_decoder(|| ArrowReaderMetadata::load(&file, Default::default()).map_err(unreadable))?;
    let schema = metadata.schema().clone();
    // Each row group has a reader of its own, since the size of its rows decides how many make a batch.
    let groups = 0..metadata.metadata().num_row_groups();
    let open_group = move |group: usize| {
        let batch_rows = batch_rows(&file, metadata.metadata().row_group(group))?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone());
        builder.with_row_groups(vec![group]).with_batch_size(batch_rows).build()
    };
    let batches = groups.map(open_group).flatten_ok().map(|batch| batch?);
    Ok(Box::new(RecordBatchIterator::new(batches, schema)))
}

/// The system's error number for a read that failed. The Parquet reader turns errors into text, and would lose it.
#[derive(Debug, Clone, Default)]
pub(crate) struct FailedRead(Arc<Mutex<Option<i32>>>);

impl FailedRead {
    /// Returns the failed read's error, which is why decoding failed. If no read failed, it returns `error`.
    pub(crate) fn or(&self, error: Error) -> Error {
        locked(&self.0).map_or(error, |number| io::Error::from_raw_os_error(number).into())
    }
}

/// A position in a file whose failed reads are recorded.
#[derive(Debug, Clone)]
pub(crate) struct FileCursor {
    file: Arc<File>,
    length: u64,
    position: u64,
    failed_read: FailedRead,
}

impl FileCursor {
    pub(crate) fn new(file: File, failed_read: FailedRead) -> Result<Self> {
        Ok(Self { length: file.metadata()?.len(), file: Arc::new(file), position: 0, failed_read })
    }

    fn at(&self, position: u64) -> Result<Self, ParquetError> {
        if position > self.length {
            return Err(ParquetError::EOF(format!("the offset {position} is past the end of the file")));
        }
        Ok(Self { position, ..self.clone() })
    }
}

impl Read for FileCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read_at(buffer, self.position);
        match &read {
            Ok(length) => self.position += *length as u64,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => *locked(&self.failed_read.0) = error.raw_os_error(),
        }
        read
    }
}

impl Length for FileCursor {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for FileCursor {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        self.at(start).map(BufReader::new)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        // Checked before anything is allocated.
        self.at(start.saturating_add(length as u64))?;
        let mut bytes = vec![0; length];
        self.at(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// Rows are read about this many bytes at a time.
const BATCH_BYTES: u64 = 16 << 20;
const MOST_BATCH_ROWS: u64 = 1024;
/// The size of the widest number, which is also the overhead of a value of any other type.
const NUMBER_BYTES: u64 = 8;

/// How many rows to decode at once.
///
/// A file states its size as encoded. A value that repeats is stored once, so the decoded rows may be far larger.
fn batch_rows(file: &(impl ChunkReader + Clone), group: &RowGroupMetaData) -> Result<usize, ParquetError> {
    let rows = group.num_rows().max(1) as u64;
    let mut bytes = 0u64;
    for column in group.columns() {
        let value_bytes = NUMBER_BYTES + longest_repeatable_value(file, column, rows as usize)?;
        let if_all_repeat = (column.num_values().max(0) as u64).saturating_mul(value_bytes);
        bytes = bytes.saturating_add(if_all_repeat.max(column.uncompressed_size().max(0) as u64));
    }
    let row_bytes = (bytes / rows).max(1);
    Ok((BATCH_BYTES / row_bytes).clamp(1, MOST_BATCH_ROWS) as usize)
}

/// The length of the longest text or bytes that the column can repeat without storing them again.
fn longest_repeatable_value(
    file: &(impl ChunkReader + Clone),
    column: &ColumnChunkMetaData,
    rows: usize,
) -> Result<u64, ParquetError> {
    if column.column_type() == Type::FIXED_LEN_BYTE_ARRAY {
        return Ok(column.column_descr().type_length().max(0) as u64);
    }
    let repeating = [Encoding::PLAIN_DICTIONARY, Encoding::RLE_DICTIONARY, Encoding::DELTA_BYTE_ARRAY];
    if column.column_type() != Type::BYTE_ARRAY || !column.encodings().any(|encoding| repeating.contains(&encoding)) {
        return Ok(0);
    }
    let first_page = SerializedPageReader::new(Arc::new(file.clone()), column, rows, None)?.get_next_page()?;
    Ok(match first_page {
        Some(Page::DictionaryPage { buf, .. }) => longest_in_dictionary(&buf) as u64,
        // A delta repeats the start of the value before it, which is in the same page.
        Some(page) => page.buffer().len() as u64,
        None => 0,
    })
}

/// The length of the longest value in a dictionary page, where each value follows its length.
fn longest_in_dictionary(mut page: &[u8]) -> usize {
    let mut longest = 0;
    while let Some((length, rest)) = page.split_first_chunk()
        && let Some((value, rest)) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)
    {
        longest = longest.max(value.len());
        page = rest;
    }
    longest
}

#[cfg(test)]
mod tests {
    use mvr_data::ErrorKind;

    use super::*;

    #[test]
    fn a_failed_read_is_not_blamed_on_the_data() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        io::Write::write_all(&mut file, &[0; 100]).unwrap();
        let write_only = File::options().write(true).open(file.path()).unwrap();
        let failed_read = FailedRead::default();
        let error = batches(FileCursor::new(write_only, failed_read.clone()).unwrap()).err().unwrap();
        assert_eq!(failed_read.or(error).kind(), ErrorKind::Io);
    }
}
