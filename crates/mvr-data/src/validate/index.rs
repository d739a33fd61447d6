//! Whether a stored index is true to the shards that it describes.

use arrow_array::cast::AsArray;

use super::Findings;
use crate::error::Result;
use crate::format::index::{
    INDEX, KeyEntry, KeyedTable, StoredBatch, batches_schema, key_at, keys_schema, pages_schema,
};
use crate::format::side_table::Sections;
use crate::progress;
use crate::read::{DataReader, Survey, describe_batches, invalid_index, read_only_batch};
use crate::shard::Shard;
use crate::threads::on_all_cores;

pub(super) fn check_index(reader: &DataReader, findings: &mut Findings) -> Result<()> {
    let sections = reader.contents().side_table(&INDEX)?;
    for table in KeyedTable::ALL.into_iter().filter(|table| sections.covers_any_in(table.folder())) {
        findings.recover(reader.files(), check_table(reader, table, sections))?;
    }
    Ok(())
}

fn check_table(reader: &DataReader, table: KeyedTable, sections: &Sections) -> Result<()> {
    let files = reader.files();
    let survey = Survey::of(reader, table)?;
    if !sections.is_unchanged_in(table.folder()) {
        // The files also describe shards that are gone, so only what lookups make of them can be checked.
        for number in 0..survey.key_count() {
            progress::check_cancelled()?;
            if !reader.finds_key(table, survey.keys.key(number))? {
                return Err(invalid_index(files, &table.keys_file()));
            }
        }
        return Ok(());
    }
    let batches = read_only_batch(files, &table.batches_file(), &batches_schema())?;
    if batches.columns() != StoredBatch::to_columns(&survey.batches) {
        return Err(invalid_index(files, &table.batches_file()));
    }
    let keys_file = Shard::open(files, &table.keys_file(), &keys_schema(table))?;
    let first_keys =
        checked_first_keys(&keys_file, &survey)?.ok_or_else(|| invalid_index(files, &table.keys_file()))?;

    let pages = read_only_batch(files, &table.pages_file(), &pages_schema())?;
    let locations = StoredBatch::to_columns(&on_all_cores(|| describe_batches(&keys_file, 0))?);
    let stored_first_keys = pages["first_key"].as_binary::<i32>().iter().flatten();
    if !pages.columns().starts_with(&locations) || !stored_first_keys.eq(first_keys.iter().map(Vec::as_slice)) {
        return Err(invalid_index(files, &table.pages_file()));
    }
    Ok(())
}

/// The first key of each page, if the pages hold exactly the table's keys, in order and with their rows.
fn checked_first_keys(keys_file: &Shard, survey: &Survey) -> Result<Option<Vec<Vec<u8>>>> {
    let mut first_keys = Vec::new();
    let mut previous_key = None;
    let mut key_count = 0;
    for page in keys_file.batches() {
        let page = page?;
        for position in 0..page.num_rows() {
            let Some(number) = survey.keys.find(key_at(&page, position)) else { return Ok(None) };
            let key = survey.keys.key(number);
            if survey.entry(number) != KeyEntry::at(&page, position) || previous_key >= Some(key) {
                return Ok(None);
            }
            if position == 0 {
                first_keys.push(key.to_vec());
            }
            previous_key = Some(key);
            key_count += 1;
        }
    }
    Ok((key_count == survey.key_count()).then_some(first_keys))
}
