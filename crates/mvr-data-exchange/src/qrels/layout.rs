//! The forms of a table of judgments.

use std::collections::HashSet;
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

use super::labels::LabelReader;
use super::names::{OBJECT_LISTS, ROW_IDS, advice};

pub(super) struct QrelsTable<'a> {
    pub(super) roles: Option<&'a ColumnRoles>,
    pub(super) labels: &'a LabelReader<'a>,
}

/// Whether `query object label x` fits four columns better than TREC's `query round object label`.
fn has_objects_second(rows: &[Vec<Cell<'_>>]) -> bool {
    const FEWEST_ROWS: usize = 5;
    let column = |at: usize| rows.iter().filter_map(move |row| row.get(at));
    let distinct = |at: usize| column(at).collect::<HashSet<_>>().len();
    let is_label = |cell: &Cell<'_>| cell.parse::<i8>().is_ok_and(|label| (-2..=4).contains(&label));
    let is_round = |cell: &Cell<'_>| cell == "Q0" || cell.parse::<f64>().is_ok_and(|round| round < 100.0);
    // Where TREC's labels would all be 0, as in CISI, a doubt says so after the whole file is read.
    let is_zero = |cell: &Cell<'_>| cell.parse::<f64>().is_ok_and(|label| label == 0.0);
    let third_could_be_labels = column(2).all(is_label) && distinct(1) > distinct(2);
    rows.len() >= FEWEST_ROWS && third_could_be_labels && !column(1).all(is_round) && !column(3).all(is_zero)
}

impl PairColumns for QrelsTable<'_> {
    const TREC_COLUMNS: usize = 4;

    fn given_roles(&self) -> Option<&ColumnRoles> {
        self.roles
    }

    fn is_header(&self, names: &[impl AsRef<str>]) -> bool {
        let has = |usual| has_usual_name(usual, names);
        (has(QUERIES) && has(OBJECTS)) || (has(OBJECT_LISTS) && (has(QUERIES) || has(ROW_IDS)))
    }

    fn is_value(&self, cell: &str) -> bool {
        cell.trim().parse::<f64>().is_ok() || self.labels.of_word(cell.trim()).is_some()
    }

    fn guess_columns(&self, rows: &[Vec<Cell<'_>>], dialect: Dialect) -> Result<Layout, String> {
        const FORMS: &str =
            "without a header, judgments are `query object`, `query object label` or `query 0 object label`";
        let columns: &[&str] = match width(&rows[0]) {
            2 => &["query_id", "object_id"],
            3 if rows[0][1] == "Q0" => &["query_id", "iteration", "object_id"],
            3 => &["query_id", "object_id", "relevance"],
            4 if has_objects_second(rows) => {
                return Err("could be TREC's `query round object label`, or `query object label` and one more".into());
            }
            4 => &["query_id", "iteration", "object_id", "relevance"],
            6 => return Err(format!("has 6 columns, like a run; {FORMS}")),
            other => return Err(format!("has {}; {FORMS}", counted(other, "column"))),
        };
        Ok(Layout::by_position(dialect, columns))
    }

    fn advice(&self, first_row: &[Cell<'_>]) -> String {
        advice(first_row)
    }
}

impl TableKind for QrelsTable<'_> {
    fn forms(&self) -> &'static str {
        "judgments as TREC, TSV, CSV, JSON, Parquet or Arrow"
    }

    fn layout(&self, lines: &mut Lines<'_>, notes: &Notes) -> Result<Layout> {
        self.pair_layout(lines, notes)
    }

    fn is_dictionary(&self, first: &FirstObject, _: &Path) -> bool {
        !self.is_header(&first.keys) && !first.holds_plain_value
    }

    fn visit_dictionary(&self, json: &mut JsonStream<'_>, visit: Visit<'_>) -> Result<()> {
        let listed_value = |_| ("relevance", 1);
        PairDictionary { value_name: "relevance", listed_value, most_wrappers: 0, split: None }.visit(json, visit)
    }
}
