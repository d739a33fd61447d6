//! The usual names of the columns of judgments.

use mvr_data_files::names::Aliases;
use mvr_data_files::pairs::{OBJECTS, QUERIES};
use mvr_data_files::roles::{self, ColumnRole};

/// Columns that list a query's relevant objects, as in LoTTE, BRIGHT and MTEB's reranking sets.
pub(super) const OBJECT_LISTS: Aliases = &[&[
    "answerpids",
    "goldids",
    "golddocids",
    "positivecorpusids",
    "positivedocids",
    "positiveids",
    "positivepids",
    "relevantdocids",
    "relevantdocs",
    "relevantids",
]];
/// With such a list a row is a query, so its own ID is the query's, and `query` is the query's text.
pub(super) const ROW_IDS: Aliases = &[&["queryid", "qid", "topicid", "questionid"], &["_id"], &["id"]];
pub(super) const LABELS: Aliases = &[&["relevance", "rel", "label", "score", "grade", "judgment", "relevancescore"]];
/// Beside a list of objects, a list with a label for each.
pub(super) const LABEL_LISTS: Aliases =
    &[&["relevances", "rels", "labels", "scores", "grades", "judgments", "relevancescores"]];
pub(super) const ROUNDS: Aliases = &[&["iteration", "iter", "q0", "round", "subtopic", "subtopicid"]];

pub(super) fn advice(first_row: &[impl AsRef<str>]) -> String {
    let wanted = [(ColumnRole::Query, QUERIES), (ColumnRole::Object, OBJECTS), (ColumnRole::Label, LABELS)];
    roles::advice("qrels-columns", &wanted, first_row)
}
