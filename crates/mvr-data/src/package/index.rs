//! Adds an index of IDs and packed payloads to a published package.

use std::path::Path;

use super::side_tables::add_side_table;
use crate::error::{Note, Notice, Result};
use crate::format::index::{INDEX, KeyedTable};
use crate::format::names::payload_digest;
use crate::read::{DataReader, Survey};
use crate::spelling;
use crate::text::counted;
use crate::write::write_table_index;

/// Past this many loose payloads, reading `checksums.sha256` takes longer than a lookup.
const MANY_LOOSE_FILES: usize = 1000;

/// Verifies a local package, adds `extras/index` and seals it again. Returns warnings.
pub fn add_index(root: &Path) -> Result<Vec<Notice>> {
    let mut loose_payloads = 0;
    let survey = |reader: &DataReader, paths: &[Box<str>]| {
        loose_payloads = paths.iter().filter(|path| payload_digest(path).is_some()).count();
        let mut surveys = Vec::new();
        for table in KeyedTable::ALL {
            if !reader.shards_in(table.folder())?.is_empty() {
                surveys.push((table, Survey::of(reader, table)?));
            }
        }
        Ok(surveys)
    };
    let mut warnings = add_side_table(root, &INDEX, survey, |surveys, folder| {
        surveys.iter().try_for_each(|(table, survey)| write_table_index(folder, *table, survey))
    })?;
    warnings.extend((loose_payloads > MANY_LOOSE_FILES).then(|| loose_payloads_warning(loose_payloads)));
    Ok(warnings)
}

fn loose_payloads_warning(count: usize) -> Notice {
    let files = counted(count, "loose file");
    let cure =
        format!("{} with {} keeps them in a few", spelling::command("convert"), spelling::switch("pack-payloads"));
    let cause = format!("the payloads are {files}, whose list every reader must go through");
    Notice::new(Note::SlowPath, format!("{cause}, so a first lookup stays slow; {cure}"))
}
