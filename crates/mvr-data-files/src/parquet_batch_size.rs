//! How many rows of a Parquet file to decode at once.
//!
//! A file states its size as encoded. A value that repeats is stored once, so the decoded rows may be far larger.

use std::sync::Arc;

use parquet::basic::{Encoding, Type};
use parquet::column::page::{Page, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;

/// Rows are read about this many bytes at a time.
const BATCH_BYTES: u64 = 16 << 20;
const MOST_BATCH_ROWS: u64 = 1024;
/// The size of the widest number, which is also the overhead of a value of any other type.
const NUMBER_BYTES: u64 = 8;

pub(crate) fn batch_rows(file: &(impl ChunkReader + Clone), group: &RowGroupMetaData) -> Result<usize> {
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
) -> Result<u64> {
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
