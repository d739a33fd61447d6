//! The forms of a run.

use mvr_data::Allow;
use mvr_data::text::counted;
use mvr_data_files::Reading;
use mvr_data_files::delimited::width;
use mvr_data_files::names::{Aliases, has_usual_name};
use mvr_data_files::pairs::{
    ColumnNames, Guess, OBJECTS, PairColumns, PairDictionary, QUERIES, Row, are_ranks, column_of, has_row_numbers,
    is_trec_filler,
};
use mvr_data_files::roles::{ColumnRoles, RolesOption};

use super::columns::choose_order;

/// How a run is read, where its own form does not say it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Each column's role, in order: `query`, `object`, `rank`, `score`, `distance` (lower is better), or `-` to skip
    /// it. For example `query,object,distance`. A header is skipped. Roles may name their columns
    /// instead, as in `query=qid,object=hits.id`.
    pub columns: Option<String>,
    /// The split to take from a file that holds several, as MTEB's may.
    pub split: Option<String>,
    /// What separates a document's ID from its passage's number, for a run that is to be scored as one of documents.
    pub(crate) passages: Option<String>,
    /// Only the pairs matter, as for candidates. A run without scores, distances or ranks is then taken, and scores 0.
    pub is_unordered: bool,
    /// The doubts in spite of which the run is read.
    pub allow: Allow,
    /// How the file is read, where its bytes do not say it.
    pub reading: Reading,
}

/// The name of TREC's last column. No file has it, so it also marks a row as read in TREC's form.
pub(super) const TREC_TAG: &str = "TREC run name";

const TREC: [&str; 6] = ["query_id", "iteration", "object_id", "rank", "score", TREC_TAG];

/// A row this long has more than an index and TREC's columns, with a name of a few words.
const TOO_WIDE: usize = 12;

pub(super) struct RunTable<'a> {
    pub(super) roles: Option<&'a ColumnRoles>,
    pub(super) option: RolesOption,
    pub(super) options: &'a RunOptions,
}

fn holds_integers(rows: &[Row<'_>], at: usize) -> bool {
    column_of(rows, at).all(|cell| cell.parse::<i64>().is_ok())
}

fn holds_ranks(rows: &[Row<'_>], at: usize) -> bool {
    are_ranks(column_of(rows, 0).zip(column_of(rows, at)))
}

impl RunTable<'_> {
    /// The columns of a run in one of the usual forms, as [`PairColumns::name_columns`] gives them.
    fn name_usual(&self, rows: &[Row<'_>]) -> ColumnNames {
        let first = &rows[0];
        let has_trec_second = is_trec_filler(rows, 1);
        let could_be_row_numbers = first.get(1).is_some_and(|cell| cell == "0") && holds_ranks(rows, 2);
        let either = |ids: &str| {
            let [rank, score] = ["rank", "score"].map(|role| self.option.with(&format!("{ids},{role}")));
            format!("{rank} if lower is better, or {score} if higher is")
        };
        let columns: &[&str] = match width(first) {
            6.. => &TREC,
            5 if has_trec_second => &TREC[..5],
            4 if has_trec_second && !(could_be_row_numbers && first[3].contains(['.', ','])) => {
                let is_run = holds_ranks(rows, 3) && first[1] == "Q0" || !holds_integers(rows, 3);
                let advice = format!("the judgments go first; if this is a run, give {}", either("query,-,object"));
                return Err((
                    "has 4 columns, like judgments, or like a TREC run without scores".into(),
                    (!is_run).then_some(advice),
                ));
            }
            // ColBERT's ranking.
            4 if holds_ranks(rows, 2) || (holds_integers(rows, 2) && !holds_integers(rows, 3)) => {
                &["query_id", "object_id", "rank", "score"]
            }
            4 => {
                let cause = "has 4 columns, and the third is not a rank, as in ColBERT's `query object rank score`";
                return Err((cause.into(), None));
            }
            // MS MARCO's.
            3 if holds_ranks(rows, 2) => &["query_id", "object_id", "rank"],
            3 if holds_integers(rows, 2) && !self.options.is_unordered => {
                let cause = "has 3 columns, and the third could be a rank or a score";
                return Err((cause.into(), Some(format!("give {}", either("query,object")))));
            }
            3 => &["query_id", "object_id", "score"],
            2 if self.options.is_unordered => &["query_id", "object_id"],
            other => return Err((format!("has {}, as no usual run does", counted(other, "column")), None)),
        };
        Ok(columns.to_vec())
    }
}

/// Whether a run may start with pandas' index. Read as the query, that would give each query one result.
fn may_have_index(rows: &[Row<'_>]) -> bool {
    let has_only_first_places = match width(&rows[0]) {
        ..4 | TOO_WIDE.. => return false,
        4 => holds_ranks(rows, 2),
        _ => rows[0][1] == "Q0" || (is_trec_filler(rows, 1) && !is_trec_filler(rows, 2) && holds_ranks(rows, 3)),
    };
    has_row_numbers(rows) && !has_only_first_places
}

impl PairColumns for RunTable<'_> {
    const TREC_COLUMNS: usize = TREC.len();
    const FORMS: &'static str = "a run as TREC, TSV, CSV, JSON, Parquet or Arrow";
    const TABLE_NAMES: Aliases = &[&["run", "results", "ranking"]];
    const ARE_JUDGED: bool = false;

    fn option(&self) -> RolesOption {
        self.option.clone()
    }

    fn given_roles(&self) -> Option<&ColumnRoles> {
        self.roles
    }

    fn is_header(&self, names: &[impl AsRef<str>]) -> bool {
        has_usual_name(QUERIES, names) && has_usual_name(OBJECTS, names)
    }

    fn name_columns(&self, rows: &[Row<'_>]) -> ColumnNames {
        // Any six columns pass for TREC's, so those after an index must show its second.
        let is_shown = |names: &Vec<_>| names.len() <= TREC.len() || is_trec_filler(rows, 2);
        let after_index = may_have_index(rows).then(|| self.name_after_index(rows)).flatten().filter(is_shown);
        after_index.map_or_else(|| self.name_usual(rows), Ok)
    }

    fn choose_values(&self, guess: &mut Guess<'_>) {
        if !self.options.is_unordered {
            choose_order(guess, guess.choice.is_given && self.roles.is_some_and(|roles| roles.is_shared));
        }
    }

    fn dictionary(&self) -> PairDictionary<'_> {
        let split = self.options.split.as_deref();
        PairDictionary { value_name: "score", listed_value: |position| ("rank", position), most_wrappers: 2, split }
    }
}
