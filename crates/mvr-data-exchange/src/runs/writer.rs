//! Writes a search's result as TREC text or Parquet.

use std::io::Write;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use mvr_data::internal::errors::InFile;
use mvr_data::internal::storage::Staging;
use mvr_data::{DataReader, Error, Result, Table};

use crate::output::{ParquetFile, refuse_inside, trec_word, write_with};
use crate::source::paths::extension;

/// The last column of a TREC run that `search` wrote.
pub(super) const RUN_NAME: &str = "mvrdata";

/// A run file that is yet to be written. Creating it first shows a bad path before a long search.
#[derive(Debug)]
pub struct RunWriter(Staging);

impl RunWriter {
    /// Prepares `path`, where nothing may be: Parquet if it ends in `.parquet`, else TREC text, gzipped for `.gz`.
    pub fn create(path: impl AsRef<Path>, searched: &DataReader) -> Result<Self> {
        refuse_inside(searched, path.as_ref())?;
        Staging::new(path.as_ref()).map(Self)
    }

    /// Publishes the table that a search gave.
    pub fn write(self, run: &Table) -> Result<()> {
        let path = self.0.path();
        let target = self.0.target();
        if extension(target) == "parquet" {
            let mut file = ParquetFile::create(path, run.schema.clone())?;
            run.batches.iter().try_for_each(|batch| file.write(batch))?;
            file.close()?;
        } else if target.extension().is_some_and(|extension| extension == "gz") {
            write_with(path, |file| {
                let mut zipped = flate2::write::GzEncoder::new(file, Default::default());
                write_trec(run, &mut zipped).in_file(target)?;
                Ok(zipped.try_finish()?)
            })?;
        } else {
            write_with(path, |file| write_trec(run, file).in_file(target))?;
        }
        self.0.publish()
    }
}

fn write_trec(run: &Table, out: &mut impl Write) -> Result<()> {
    run.batches.iter().try_for_each(|batch| write_trec_batch(batch, out))
}

fn write_trec_batch(batch: &RecordBatch, out: &mut impl Write) -> Result<()> {
    let not_a_result = || Error::invalid("the table is not a search's result");
    let column = |name| batch.column_by_name(name).ok_or_else(not_a_result);
    let queries = column("query_id")?.as_string_opt::<i32>().ok_or_else(not_a_result)?;
    let objects = column("object_id")?.as_string_opt::<i32>().ok_or_else(not_a_result)?;
    let ranks = column("rank")?.as_primitive_opt::<Int64Type>().ok_or_else(not_a_result)?;
    let scores = column("score")?.as_primitive_opt::<Float64Type>().ok_or_else(not_a_result)?;
    for row in 0..batch.num_rows() {
        let query = trec_word("query", queries.value(row), true)?;
        let object = trec_word("object", objects.value(row), false)?;
        // Formatted whole, since a gzip encoder is slow to take small pieces.
        let line = format!("{query} Q0 {object} {} {:?} {RUN_NAME}\n", ranks.value(row), scores.value(row));
        out.write_all(line.as_bytes())?;
    }
    Ok(())
}
