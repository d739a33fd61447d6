//! The usual names of a run's columns.

use mvr_data_files::names::Aliases;
use mvr_data_files::pairs::{OBJECTS, QUERIES};
use mvr_data_files::roles::{self, ColumnRole};

pub(super) const SCORES: Aliases = &[&["score"], &["similarity", "sim", "relevancescore"]];
pub(super) const DISTANCES: Aliases = &[&["distance", "dist"]];
pub(super) const RANKS: Aliases = &[&["rank"]];

/// The name of TREC's last column. No file has it, so it also marks a row as read in TREC's form.
pub(super) const TREC_TAG: &str = "TREC run name";

pub(super) fn advice(first_row: &[impl AsRef<str>]) -> String {
    let wanted = [(ColumnRole::Query, QUERIES), (ColumnRole::Object, OBJECTS), (ColumnRole::Score, SCORES)];
    roles::advice("run-columns", &wanted, first_row)
}
