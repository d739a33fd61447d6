//! Runs: each query's results, as TREC text or Parquet.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, Float64Builder, StringBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{ArrayRef, RecordBatch};
use mvr_data::internal::errors::InFile;
use mvr_data::internal::storage::Staging;
use mvr_data::internal::text::{counted, quoted};
use mvr_data::{DataReader, Error, Result, Table};

use crate::output::{ParquetFile, refuse_inside, trec_word, write_with};
use crate::source::Source;
use crate::source::lines::Lines;
use crate::source::paths::extension;

const BATCH_ROWS: usize = 1 << 16;

/// Reads a TREC run, gzipped or not, or a Parquet one, as a table with `query_id`, `object_id` and `score`.
pub fn read_run(path: impl AsRef<Path>) -> Result<Table> {
    let path = path.as_ref();
    match Source::open(path)? {
        Source::Text(mut lines) => read_trec(&mut lines),
        Source::Columnar(mut table) => {
            let batches = std::iter::from_fn(|| table.next_batch().transpose()).collect::<Result<_>>()?;
            Ok(Table { schema: table.schema(), batches })
        }
        other => Err(other.unfit(path, "a run as TREC text or Parquet")),
    }
}

fn read_trec(lines: &mut Lines) -> Result<Table> {
    let (mut queries, mut objects, mut scores) = (StringBuilder::new(), StringBuilder::new(), Float64Builder::new());
    let mut batches = Vec::new();
    loop {
        let more = lines.advance_to_text()?;
        if more && !lines.line().starts_with('#') {
            let (query, object, score) = parse_line(lines.line()).map_err(|error| lines.error(error.message()))?;
            queries.append_value(query);
            objects.append_value(object);
            scores.append_value(score);
        }
        if !more || scores.len() == BATCH_ROWS || objects.values_slice().len() + queries.values_slice().len() > 64 << 20
        {
            let columns: [ArrayRef; 3] =
                [Arc::new(queries.finish()), Arc::new(objects.finish()), Arc::new(scores.finish())];
            batches.push(RecordBatch::try_from_iter(["query_id", "object_id", "score"].into_iter().zip(columns))?);
        }
        if !more {
            return Ok(Table { schema: batches[0].schema(), batches });
        }
    }
}

fn parse_line(line: &str) -> Result<(&str, &str, f64)> {
    let words: Vec<_> = line.split_ascii_whitespace().take(6).collect();
    let [query, _, object, rank, score, _] = words[..] else {
        let found = counted(words.len(), "column");
        return Err(Error::invalid(format!("has {found}; a TREC run has 6: query Q0 object rank score name")));
    };
    // The rank is not used, but a word there means that an ID holds a space and the columns have shifted.
    let number = |text: &str, what: &str| {
        let parsed = text.parse::<f64>().ok().filter(|number| !number.is_nan());
        parsed.ok_or_else(|| Error::invalid(format!("the {what} {} is not a number", quoted(text))))
    };
    number(rank, "rank")?;
    Ok((query, object, number(score, "score")?))
}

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
        let (path, target) = (self.0.path(), self.0.target());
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
    for batch in &run.batches {
        let columns = || {
            let text = |name| batch.column_by_name(name)?.as_string_opt::<i32>();
            let ranks = batch.column_by_name("rank")?.as_primitive_opt::<Int64Type>()?;
            Some((
                text("query_id")?,
                text("object_id")?,
                ranks,
                batch.column_by_name("score")?.as_primitive_opt::<Float64Type>()?,
            ))
        };
        let (queries, objects, ranks, scores) =
            columns().ok_or_else(|| Error::invalid("the table is not a search's result"))?;
        for row in 0..batch.num_rows() {
            let (query, object) =
                (trec_word("query", queries.value(row), true)?, trec_word("object", objects.value(row), false)?);
            out.write_all(
                format!("{query} Q0 {object} {} {:?} mvrdata\n", ranks.value(row), scores.value(row)).as_bytes(),
            )?;
        }
    }
    Ok(())
}
