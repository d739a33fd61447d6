//! Writes the files of an index.

use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, RecordBatch};
use arrow_schema::SchemaRef;
use rayon::prelude::*;

use super::side_tables::write_side_file;
use crate::error::Result;
use crate::format::index::{KeyEntry, KeyedTable, StoredBatch, batches_schema, keys_schema, pages_schema};
use crate::progress;
use crate::read::{Survey, describe_batches};
use crate::shard::{Compression, Shard, ShardWriter};
use crate::storage::PackageFiles;
use crate::threads::on_all_cores;

/// A lookup fetches the list of all pages and then one page. At ten million keys, each is about this size.
const PAGE_BYTES: usize = 128 << 10;
/// The least that a key takes in a page beside its own bytes: its offset and its row.
const BYTES_BESIDE_KEY: usize = 8;

/// Writes a table's three files below `root`, whose folder for them exists.
pub(crate) fn write_table_index(root: &Path, table: KeyedTable, survey: &Survey) -> Result<()> {
    write_one_batch(&root.join(table.batches_file()), batches_schema(), StoredBatch::to_columns(&survey.batches))?;

    let first_keys = write_keys(&root.join(table.keys_file()), table, survey)?;
    let keys_file = Shard::open(&PackageFiles::local(root)?, &table.keys_file(), &keys_schema(table))?;
    let mut columns = StoredBatch::to_columns(&on_all_cores(|| describe_batches(&keys_file, 0))?);
    columns.push(Arc::new(BinaryArray::from_iter_values(first_keys)));
    write_one_batch(&root.join(table.pages_file()), pages_schema(), columns)
}

fn write_one_batch(path: &Path, schema: SchemaRef, columns: Vec<ArrayRef>) -> Result<()> {
    write_side_file(path, &schema, [Ok(RecordBatch::try_new(schema.clone(), columns)?)])
}

/// Writes the keys in order, and returns the first of each page.
fn write_keys<'a>(path: &Path, table: KeyedTable, survey: &'a Survey) -> Result<Vec<&'a [u8]>> {
    let key_of = |number: &u32| survey.keys.key(*number as usize);
    progress::begin("sorting", "keys", Some(survey.key_count() as u64));
    let mut order: Vec<_> = (0..survey.key_count()).map(|number| number as u32).collect();
    on_all_cores(|| {
        order.par_sort_unstable_by_key(key_of);
        Ok(())
    })?;

    let mut file = ShardWriter::create(path, &keys_schema(table), Compression::None)?;
    let mut first_keys = Vec::new();
    let mut unwritten = &order[..];
    while !unwritten.is_empty() {
        let mut page_bytes = 0;
        let fills_page = |number: &u32| {
            page_bytes += key_of(number).len() + BYTES_BESIDE_KEY;
            page_bytes >= PAGE_BYTES
        };
        let page_length = unwritten.iter().position(fills_page).map_or(unwritten.len(), |last| last + 1);
        let (page, rest) = unwritten.split_at(page_length);
        let entries: Vec<_> = page.iter().map(|&number| survey.entry(number as usize)).collect();
        let mut columns: Vec<ArrayRef> = vec![Arc::new(BinaryArray::from_iter_values(page.iter().map(key_of)))];
        columns.extend(KeyEntry::to_columns(&entries, table));
        file.write(&RecordBatch::try_new(keys_schema(table), columns)?)?;
        first_keys.push(key_of(&page[0]));
        progress::advance(page.len() as u64)?;
        unwritten = rest;
    }
    file.close()?;
    Ok(first_keys)
}
