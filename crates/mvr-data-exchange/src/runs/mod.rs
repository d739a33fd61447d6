//! Runs: each query's results, with their scores.

mod checks;
mod columns;
mod from_index;
mod layout;
mod origin;
mod repeats;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;

pub(crate) use checks::warn_of_absent_objects;
use checks::{warn_of_contradicting_ranks, warn_of_rising_scores};
use columns::RunBuilder;
pub use from_index::{IndexHits, IndexResults, make_run};
use layout::RunTable;
use mvr_data::internal::errors::InFile;
use mvr_data::{Result, Table};
pub(crate) use origin::Origin;
use repeats::SeenPairs;
pub use writer::{RunWriter, write_run};

use crate::notes::Notes;
use crate::source::Source;
use crate::source::columnar::Columnar;
use crate::source::roles::{ColumnRole, ColumnRoles};
use crate::source::table;

/// The columns that `search` and `evaluate` take.
const RUN_COLUMNS: [&str; 3] = ["query_id", "object_id", "score"];

/// How a run is read, where its own form does not say it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Each column's role, in order: `query`, `object`, `rank`, `score`, `distance` (lower is better), or `-` to skip
    /// it. For example `query,object,distance`. A header is skipped.
    pub columns: Option<String>,
    /// The split to take from a file that holds several, as MTEB's may.
    pub split: Option<String>,
    /// Only the pairs matter, as for candidates. A run without scores, distances or ranks is then taken, and scores 0.
    pub is_unordered: bool,
}

/// Reads a run as a table with `query_id`, `object_id` and `score`.
///
/// It takes TREC's, ColBERT's and MS MARCO's forms, a JSON dictionary, and any table with the usual column names.
/// Without scores, the score is minus the distance or the rank.
pub fn read_run(path: impl AsRef<Path>) -> Result<Table> {
    read_run_with(path, &RunOptions::default()).map(|(run, _warnings)| run)
}

/// [`read_run`] for a file whose columns need explaining. It gives warnings too, as when ranks contradict scores.
pub fn read_run_with(path: impl AsRef<Path>, options: &RunOptions) -> Result<(Table, Vec<String>)> {
    let path = path.as_ref();
    let notes = Notes::default();
    let run = read(Source::open(path)?, path, options, &notes)?;
    Ok((run, notes.warnings()))
}

/// Whether a run has the very form that `search` writes.
pub(crate) fn is_search_result(source: &Source<'_>) -> bool {
    match source {
        Source::Text(text) => text.first_line().split(' ').nth(5) == Some(writer::RUN_NAME),
        Source::Columnar(table) => has_run_columns(table),
        _ => false,
    }
}

pub(crate) fn read(source: Source<'_>, path: &Path, options: &RunOptions, notes: &Notes) -> Result<Table> {
    let allowed = [ColumnRole::Rank, ColumnRole::Score, ColumnRole::Distance];
    let roles = options.columns.as_deref().map(|text| ColumnRoles::parse(text, "run-columns", &allowed)).transpose()?;
    let kind = RunTable { roles: roles.as_ref(), options };
    let table = table::Table::open(source, path, &kind, notes)?;
    let are_columns_guessed = roles.is_none() && table.lacks_header();
    let (run, has_own_columns) = match table {
        // As `search` writes it. It is taken as it is, with any other columns.
        table::Table::Columnar(table) if roles.is_none() && has_run_columns(&table) => {
            (read_as_it_is(table).in_file(path)?, true)
        }
        table => {
            let mut builder = RunBuilder::new(&kind);
            table.visit(&kind, notes, &mut |_, fields| builder.add(fields))?;
            (builder.finish()?, false)
        }
    };
    if !options.is_unordered {
        warn_of_contradicting_ranks(&run, path, notes);
        if are_columns_guessed {
            warn_of_rising_scores(&run, path, notes);
        }
    }
    if has_own_columns { Ok(run) } else { without_ranks(&run) }
}

fn read_as_it_is(mut table: Columnar) -> Result<Table> {
    let mut run = Table { schema: table.schema(), batches: Vec::new() };
    let mut seen = SeenPairs::default();
    while let Some(batch) = table.next_batch()? {
        seen.add_batch(&batch)?;
        run.batches.push(batch);
    }
    Ok(run)
}

fn has_run_columns(table: &Columnar) -> bool {
    RUN_COLUMNS.iter().all(|name| table.schema().column_with_name(name).is_some())
}

fn without_ranks(run: &Table) -> Result<Table> {
    let kept: Vec<_> = (0..RUN_COLUMNS.len()).collect();
    let batches = run.batches.iter().map(|batch| batch.project(&kept)).collect::<Result<_, _>>()?;
    Ok(Table { schema: run.schema.project(&kept)?.into(), batches })
}
