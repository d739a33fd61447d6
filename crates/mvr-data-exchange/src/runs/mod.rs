//! Runs: each query's results, with their scores.

mod columns;
mod from_index;
mod input;
mod layout;
mod objects;
mod order;
mod origin;
mod repeats;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;

use columns::RunBuilder;
pub use from_index::{IndexHits, IndexResults, make_run};
pub use input::RunInput;
use layout::RunTable;
use mvr_data::error::InFile;
use mvr_data::{Allow, Notice, Result, Table};
pub(crate) use objects::{check_against_package, doubt_unless_in_exact, doubt_unless_judged};
pub(crate) use origin::Origin;
use repeats::SeenPairs;
pub use writer::{RunWriter, write_run};

use mvr_data_files::Notes;
use mvr_data_files::Source;
use mvr_data_files::columnar::Columnar;
use mvr_data_files::roles::{ColumnRole, ColumnRoles};
use mvr_data_files::table;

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
    /// The doubts in spite of which the run is read.
    pub allow: Allow,
}

/// Reads a run as a table with `query_id`, `object_id` and `score`. It gives warnings too.
///
/// It takes TREC's, ColBERT's and MS MARCO's forms, a JSON dictionary, and any table with the usual column names.
/// Without scores, the score is minus the distance or the rank.
pub fn read_run(path: impl AsRef<Path>, options: &RunOptions) -> Result<(Table, Vec<Notice>)> {
    RunInput::File(path.as_ref().into()).read("the run", options)
}

/// Whether a run has the very form that `search` writes. In memory, any dictionary of scores has those columns too.
fn is_search_result(source: &Source<'_>, is_file: bool) -> bool {
    match source {
        Source::Text(text) => writer::searched_coverage(text.first_line()).is_some(),
        Source::Columnar(table) => {
            has_run_columns(table) && (is_file || table.schema().column_with_name("rank").is_some())
        }
        _ => false,
    }
}

pub(crate) fn read(source: Source<'_>, path: &Path, options: &RunOptions, notes: &Notes) -> Result<Table> {
    let allowed = [ColumnRole::Rank, ColumnRole::Score, ColumnRole::Distance];
    let roles = options.columns.as_deref().map(|text| ColumnRoles::parse(text, "run-columns", &allowed)).transpose()?;
    let kind = RunTable { roles: roles.as_ref(), options };
    let coverage = match &source {
        Source::Text(text) => writer::searched_coverage(text.first_line()).flatten(),
        _ => None,
    };
    let table = table::Table::open(source, path, &kind, notes)?;
    let rises_needed = match table {
        _ if roles.is_some() => None,
        table::Table::Delimited(..) => Some(order::RISES_IN_LINES),
        _ => Some(order::RISES_IN_LISTS),
    };
    let (run, column_roles, has_own_columns) = match table {
        // As `search` writes it. It is taken as it is, with any other columns.
        table::Table::Columnar(table) if roles.is_none() && has_run_columns(&table) => {
            let column_roles = table.schema().fields().iter().map(|field| role_of_own_column(field.name())).collect();
            (read_as_it_is(table).in_file(path)?, column_roles, true)
        }
        table => {
            let mut builder = RunBuilder::new(&kind);
            table.visit(&kind, notes, &mut |_, fields| builder.add(fields))?;
            let column_roles = std::mem::take(&mut builder.first_roles);
            (builder.finish()?, column_roles, false)
        }
    };
    if !options.is_unordered {
        notes.extend(order::doubt_reversed(&run, &column_roles, rises_needed).map(|doubt| doubt.in_file(path)));
    }
    let run = if has_own_columns { run } else { without_ranks(&run)? };
    match coverage {
        Some(coverage) => coverage.record_in(run),
        None => Ok(run),
    }
}

fn role_of_own_column(name: &str) -> ColumnRole {
    match name {
        "query_id" => ColumnRole::Query,
        "object_id" => ColumnRole::Object,
        "rank" => ColumnRole::Rank,
        "score" => ColumnRole::Score,
        _ => ColumnRole::Skipped,
    }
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
