//! The forms of a run.

use std::collections::HashMap;
use std::path::Path;

use mvr_data::Result;
use mvr_data::text::counted;
use mvr_data_files::Notes;
use mvr_data_files::cells::{Cell, Dialect};
use mvr_data_files::delimited::{Layout, width};
use mvr_data_files::json::{FirstObject, JsonStream};
use mvr_data_files::lines::Lines;
use mvr_data_files::pairs::{OBJECTS, PairColumns, PairDictionary, QUERIES, has_usual_name};
use mvr_data_files::record::Visit;
use mvr_data_files::roles::ColumnRoles;
use mvr_data_files::table::TableKind;

use super::names::{TREC_TAG, advice};
use super::options::RunOptions;

const TREC: [&str; 6] = ["query_id", "iteration", "object_id", "rank", "score", TREC_TAG];

pub(super) struct RunTable<'a> {
    pub(super) roles: Option<&'a ColumnRoles>,
    pub(super) options: &'a RunOptions,
}

fn holds_integers(rows: &[Vec<Cell<'_>>], column: usize) -> bool {
    rows.iter().filter_map(|row| row.get(column)).all(|cell| cell.trim().parse::<i64>().is_ok())
}

/// Whether a column starts at 0 or 1 for each query, and rises from row to row.
fn holds_ranks(rows: &[Vec<Cell<'_>>], column: usize) -> bool {
    let mut last_ranks = HashMap::new();
    rows.iter().filter(|row| row.len() > column).all(|row| {
        let Ok(rank) = row[column].trim().parse::<u64>() else { return false };
        match last_ranks.insert(&row[0], rank) {
            Some(last) => rank > last,
            None => rank <= 1,
        }
    })
}

impl PairColumns for RunTable<'_> {
    const TREC_COLUMNS: usize = TREC.len();

    fn given_roles(&self) -> Option<&ColumnRoles> {
        self.roles
    }

    fn is_header(&self, names: &[impl AsRef<str>]) -> bool {
        has_usual_name(QUERIES, names) && has_usual_name(OBJECTS, names)
    }

    fn guess_columns(&self, rows: &[Vec<Cell<'_>>], dialect: Dialect) -> Result<Layout, String> {
        let first = &rows[0];
        let has_trec_second = rows.iter().all(|row| row.get(1).is_some_and(|cell| cell == "Q0" || cell == "0"));
        let could_be_row_numbers = first.get(1).is_some_and(|cell| cell == "0") && holds_ranks(rows, 2);
        let columns: &[&str] = match width(first) {
            6.. => return Ok(Layout { allows_extra_cells: true, ..Layout::by_position(dialect, &TREC) }),
            5 if has_trec_second => &TREC[..5],
            4 if has_trec_second && !(could_be_row_numbers && first[3].contains('.')) => {
                return Err("has 4 columns, like judgments, or like a TREC run without scores".into());
            }
            // ColBERT's ranking.
            4 if holds_ranks(rows, 2) || (holds_integers(rows, 2) && !holds_integers(rows, 3)) => {
                &["query_id", "object_id", "rank", "score"]
            }
            4 => {
                return Err(
                    "has 4 columns, and the third is not a rank, as in ColBERT's `query object rank score`".into()
                );
            }
            // MS MARCO's.
            3 if holds_ranks(rows, 2) => &["query_id", "object_id", "rank"],
            3 if holds_integers(rows, 2) && !self.options.is_unordered => {
                return Err(
                    "has 3 columns, and the third could be a rank (lower is better) or a score (higher is)".into()
                );
            }
            3 => &["query_id", "object_id", "score"],
            2 if self.options.is_unordered => &["query_id", "object_id"],
            other => return Err(format!("has {}, as no usual run does", counted(other, "column"))),
        };
        Ok(Layout::by_position(dialect, columns))
    }

    fn advice(&self, first_row: &[Cell<'_>]) -> String {
        advice(first_row)
    }
}

impl TableKind for RunTable<'_> {
    fn forms(&self) -> &'static str {
        "a run as TREC, TSV, CSV, JSON, Parquet or Arrow"
    }

    fn layout(&self, lines: &mut Lines<'_>, notes: &Notes) -> Result<Layout> {
        self.pair_layout(lines, notes)
    }

    fn is_dictionary(&self, first: &FirstObject, _: &Path) -> bool {
        !self.is_header(&first.keys) && !first.holds_plain_value
    }

    fn visit_dictionary(&self, json: &mut JsonStream<'_>, visit: Visit<'_>) -> Result<()> {
        let listed_value = |position| ("rank", position);
        let split = self.options.split.as_deref();
        PairDictionary { value_name: "score", listed_value, most_wrappers: 2, split }.visit(json, visit)
    }
}
