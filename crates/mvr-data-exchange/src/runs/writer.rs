//! Writes a search's result as TREC text or Parquet.

use std::io::Write;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use mvr_data::error::InFile;
use mvr_data::storage::Staging;
use mvr_data::{DataReader, Error, ErrorKind, Result, Table};
use mvr_data_search::{Coverage, to_ranked_table};

use super::Origin;
use mvr_data_files::output::{ParquetFile, trec_word, write_with};
use mvr_data_files::paths::extension;

/// The last column of a TREC run that `search` wrote. Its [`Coverage`] follows after a hyphen, if it has one.
const RUN_NAME: &str = "mvrdata";

/// `None` unless `search` wrote this line of a TREC run. Then it is the run's coverage, if it has one.
pub(super) fn searched_coverage(line: &str) -> Option<Option<Coverage>> {
    match line.trim_end().split(' ').nth(5)?.strip_prefix(RUN_NAME)? {
        "" => Some(None),
        ending => ending.strip_prefix('-')?.parse().ok().map(Some),
    }
}

/// A run file that is yet to be written. Creating it first shows a bad path before a long search.
#[derive(Debug)]
pub struct RunWriter(Staging);

/// Writes any table with `query_id`, `object_id` and `score` as `search` writes its result, with each query's rows ranked.
pub fn write_run(run: &Table, path: impl AsRef<Path>) -> Result<()> {
    let writer = RunWriter(Staging::new(path.as_ref())?);
    let mut ranked = to_ranked_table(run)?;
    if let Some(coverage) = Coverage::of(run) {
        ranked = coverage.record_in(ranked)?;
    }
    match Origin::of_run(run).filter(|origin| origin.is_of_all_rows(run)) {
        Some(origin) => writer.write(&origin.record_in(ranked)?),
        None => writer.write(&ranked),
    }
}

impl RunWriter {
    /// Prepares `path`, where nothing may be: Parquet if it ends in `.parquet`, else TREC text, gzipped for `.gz`.
    pub fn create(path: impl AsRef<Path>, searched: &DataReader) -> Result<Self> {
        searched.files().refuse_inside(path.as_ref())?;
        Staging::new(path.as_ref()).map(Self)
    }

    /// Refuses queries whose IDs the file cannot hold, so that this shows before a long search too.
    pub(crate) fn check_queries(&self, ids: &[&str]) -> Result<()> {
        if !self.is_parquet() {
            for id in ids {
                trec_word("query", id, true).in_file(self.0.target())?;
            }
        }
        Ok(())
    }

    fn is_parquet(&self) -> bool {
        extension(self.0.target()) == "parquet"
    }

    /// Publishes the table that a search gave.
    pub fn write(self, run: &Table) -> Result<()> {
        self.fill(run)?;
        self.0.publish()
    }

    /// [`Self::write`] for a caller that would lose the run. If it fails, the error says where the run is instead.
    pub(crate) fn write_or_rescue(mut self, run: &Table) -> Result<()> {
        let Err(error) = self.fill(run).and_then(|()| self.0.try_publish()) else { return Ok(()) };
        if error.kind() == ErrorKind::Cancelled || self.0.is_renamed() {
            return Err(error);
        }
        let target = self.0.target().to_owned();
        // Frees the space that the failed file takes.
        drop(self);
        // Only an ID that TREC cannot hold says nothing against the target's own folder.
        let beside_target = target.parent().filter(|_| error.kind() == ErrorKind::InvalidInput);
        let folders = beside_target.map(Path::to_owned).into_iter().chain([std::env::temp_dir()]);
        match folders.into_iter().find_map(|folder| rescue(run, &target, &folder).ok()) {
            Some(path) => Err(error.followed_by(format!("the finished run is saved as {}", path.display()))),
            None => Err(error),
        }
    }

    fn fill(&self, run: &Table) -> Result<()> {
        let path = self.0.path();
        let target = self.0.target();
        if self.is_parquet() {
            let mut file = ParquetFile::create(path, run.schema.clone())?;
            run.batches.iter().try_for_each(|batch| file.write(batch))?;
            file.close()
        } else if target.extension().is_some_and(|extension| extension == "gz") {
            write_with(path, |file| {
                let mut zipped = flate2::write::GzEncoder::new(file, Default::default());
                write_trec(run, &mut zipped).in_file(target)?;
                Ok(zipped.try_finish()?)
            })
        } else {
            write_with(path, |file| write_trec(run, file).in_file(target))
        }
    }
}

/// Writes the run into `folder` as Parquet, which holds any ID, under a free name that starts like the target's.
fn rescue(run: &Table, target: &Path, folder: &Path) -> Result<PathBuf> {
    let start: String = target.file_name().unwrap_or_default().to_string_lossy().chars().take(50).collect();
    let mut path = folder.join(format!("{start}.parquet"));
    for number in 2.. {
        match Staging::new(&path).and_then(|staging| RunWriter(staging).write(run)) {
            Ok(()) => break,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path = folder.join(format!("{start}.{number}.parquet"));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(path)
}

fn write_trec(run: &Table, out: &mut impl Write) -> Result<()> {
    let name = Coverage::of(run).map_or(RUN_NAME.into(), |coverage| format!("{RUN_NAME}-{}", <&str>::from(coverage)));
    run.batches.iter().try_for_each(|batch| write_trec_batch(batch, &name, out))
}

fn write_trec_batch(batch: &RecordBatch, name: &str, out: &mut impl Write) -> Result<()> {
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
        let line = format!("{query} Q0 {object} {} {:?} {name}\n", ranks.value(row), scores.value(row));
        out.write_all(line.as_bytes())?;
    }
    Ok(())
}
