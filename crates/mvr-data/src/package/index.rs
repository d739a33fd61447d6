//! Adds an index of IDs and packed payloads, and perhaps one of vectors, to a published package.

use std::path::Path;

use super::side_tables::add_side_tables;
use crate::error::{Note, Notice, Result};
use crate::format::PackageKind;
use crate::format::index::{INDEX, KeyedTable};
use crate::format::names::payload_digest;
use crate::format::side_table::vector_index::{MeasuredRecall, VECTOR_INDEX};
use crate::read::{DataReader, Survey, VectorIndex};
use crate::spelling;
use crate::text::counted;
use crate::write::{NewVectorIndex, write_table_index};

/// Past this many loose payloads, reading `checksums.sha256` takes longer than a lookup.
const MANY_LOOSE_FILES: usize = 1000;

/// Measures the recall that a search of a package reaches through an index of its vectors.
type Measure = fn(&DataReader, &VectorIndex) -> Result<Vec<MeasuredRecall>>;

/// Verifies a local package, adds `extras/index` and seals it again. Returns warnings.
pub fn add_index(root: &Path) -> Result<Vec<Notice>> {
    add_indexes(root, None)
}

/// Does what [`add_index`] does, and adds `extras/vector-index` too, with the recall that `measure` finds for it.
pub fn add_index_with_vectors(root: &Path, measure: Measure) -> Result<Vec<Notice>> {
    DataReader::open(root)?.require_kind(PackageKind::Embedded)?;
    add_indexes(root, Some(measure))
}

fn add_indexes(root: &Path, measure: Option<Measure>) -> Result<Vec<Notice>> {
    let mut loose_payloads = 0;
    let survey = |reader: &DataReader, paths: &[Box<str>]| {
        loose_payloads = paths.iter().filter(|path| payload_digest(path).is_some()).count();
        let mut surveys = Vec::new();
        for table in KeyedTable::ALL {
            if !reader.shards_in(table.folder())?.is_empty() {
                surveys.push((table, Survey::of(reader, table)?));
            }
        }
        let build = |measure: Measure| -> Result<_> {
            let mut new = NewVectorIndex::build(reader)?;
            new.index.measured = measure(reader, &new.index)?;
            Ok(new)
        };
        Ok((surveys, measure.map(build).transpose()?))
    };
    let tables: &[_] = if measure.is_some() { &[&INDEX, &VECTOR_INDEX] } else { &[&INDEX] };
    let mut warnings = add_side_tables(root, tables, survey, |(surveys, vector_index), folder| {
        surveys.iter().try_for_each(|(table, survey)| write_table_index(folder, *table, survey))?;
        vector_index.map_or(Ok(()), |index| index.write(folder))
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
