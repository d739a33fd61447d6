//! Signs that a run is upside down. A run that is too malformed to check is refused when it is scored.

use std::collections::BTreeMap;

use mvr_data::arrow_array::{Array, RecordBatch};
use mvr_data::numbers::{Dtype, widen};
use mvr_data::spelling;
use mvr_data::write::text_column;
use mvr_data::{Doubt, Notice, Table};

use mvr_data_files::Tally;
use mvr_data_files::roles::ColumnRole;

/// Lines of text are written best first, so this many rises of the score and no fall show that it is a distance.
pub(super) const RISES_IN_LINES: usize = 2;
/// A dictionary, a table or a list may be in any order, so it takes more rises to rule out chance.
pub(super) const RISES_IN_LISTS: usize = 4;

/// Each query's pairs of rank and score.
type RankedScores = BTreeMap<String, Vec<(f64, f64)>>;

/// A column's values, with NaN for a null.
fn numbers(batch: &RecordBatch, name: &str) -> Option<Vec<f64>> {
    let column = batch.column_by_name(name)?;
    let (number, bytes) = Dtype::values_of(column).ok()?;
    let mut values = Vec::new();
    widen(&bytes, number, &mut values);
    Some(
        values.into_iter().enumerate().map(|(row, value)| if column.is_null(row) { f64::NAN } else { value }).collect(),
    )
}

fn ranked_scores(run: &Table) -> Option<RankedScores> {
    let mut by_query = BTreeMap::<_, Vec<_>>::new();
    for batch in &run.batches {
        let rows = numbers(batch, "rank")?.into_iter().zip(numbers(batch, "score")?);
        let queries = text_column(batch.column_by_name("query_id")?).ok()?;
        for (query, row) in queries.iter().flatten().zip(rows).filter(|(_, (rank, _))| !rank.is_nan()) {
            match by_query.get_mut(query) {
                Some(rows) => rows.push(row),
                None => by_query.entry(query.to_owned()).or_default().push(row),
            }
        }
    }
    Some(by_query)
}

/// A doubt if the ranks and the scores do not give one order or, where there are no ranks, if the scores only get better.
///
/// `roles` are those that the columns were read with. `rises_needed` is `None` if the user gave them.
pub(super) fn doubt_reversed(run: &Table, roles: &[ColumnRole], rises_needed: Option<usize>) -> Option<Notice> {
    let (read_as, other) = if roles.contains(&ColumnRole::Distance) {
        (ColumnRole::Distance, ColumnRole::Score)
    } else {
        (ColumnRole::Score, ColumnRole::Distance)
    };
    let read_reversed = columns_option(roles, &[(read_as, other)]);
    let if_reversed = format!("if the {read_as}s are really {other}s, give {read_reversed}");
    let by_scores = columns_option(roles, &[(ColumnRole::Rank, ColumnRole::Skipped)]);
    let by_ranks = columns_option(roles, &[(read_as, ColumnRole::Skipped)]);

    let are_roles_guessed = rises_needed.is_some();
    let by_query = ranked_scores(run).unwrap_or_default();
    let has_ranks = by_query.values().any(|rows| rows.iter().any(|(rank, _)| *rank != rows[0].0));
    let message = if are_roles_guessed && only_ranks_have_fractions(&by_query) {
        let cure = columns_option(roles, &[(ColumnRole::Rank, read_as), (read_as, ColumnRole::Rank)]);
        format!("the ranks have fractions and the {read_as}s have none; if the two columns are swapped, give {cure}")
    } else if are_roles_guessed && has_ranks && all_tie(&by_query) && !ties_keep_order(run)? {
        format!(
            "all {read_as}s of a query are equal, so its results would go by ID; to go by the ranks, give {by_ranks}"
        )
    } else if has_ranks {
        let all_queries = by_query.len();
        let queries = contradicted_queries(by_query).describe("query")?;
        format!(
            "the ranks contradict the {read_as}s for {queries} of {all_queries}; {if_reversed}. To go by the {read_as}s as \
             they are, give {by_scores}; to go by the ranks, {by_ranks}"
        )
    } else if rises_without_a_fall(run)? >= rises_needed? {
        format!("each query's worst {read_as} comes first; {if_reversed}. If they are {read_as}s, give {by_scores}")
    } else {
        return None;
    };
    Some(Notice::new(Doubt::RankingReversed, message))
}

/// The option that reads the columns as `roles`, with each change from an old role to a new one.
fn columns_option(roles: &[ColumnRole], changes: &[(ColumnRole, ColumnRole)]) -> String {
    let changed = |role: &ColumnRole| changes.iter().find(|(old, _)| old == role).map_or(*role, |&(_, new)| new);
    let names: Vec<_> = roles.iter().map(|role| changed(role).to_string()).collect();
    spelling::option_with("run-columns", &names.join(","))
}

fn only_ranks_have_fractions(by_query: &RankedScores) -> bool {
    let rows = || by_query.values().flatten();
    rows().any(|(rank, _)| rank.fract() != 0.0) && rows().all(|(_, score)| score.fract() == 0.0)
}

fn all_tie(by_query: &RankedScores) -> bool {
    by_query.values().all(|rows| rows.iter().all(|(_, score)| *score == rows[0].1))
}

/// Whether each query's rows are in the order in which ties are scored: by ID, descending.
fn ties_keep_order(run: &Table) -> Option<bool> {
    for batch in &run.batches {
        let [queries, objects] = ["query_id", "object_id"].map(|name| text_column(batch.column_by_name(name)?).ok());
        let (queries, objects) = (queries?, objects?);
        let ascends = |row| queries.value(row) == queries.value(row - 1) && objects.value(row) > objects.value(row - 1);
        if (1..batch.num_rows()).any(ascends) {
            return Some(false);
        }
    }
    Some(true)
}

fn contradicted_queries(by_query: RankedScores) -> Tally {
    let mut contradicted = Tally::default();
    for (query, mut rows) in by_query {
        // Equal ranks say nothing, so they go in the order of their scores.
        rows.sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then(right.1.total_cmp(&left.1)));
        if rows.windows(2).any(|pair| pair[1].1 > pair[0].1) {
            contradicted.add(&query);
        }
    }
    contradicted
}

/// How often the score rises from one of a query's rows to the next. `None` if it ever falls.
fn rises_without_a_fall(run: &Table) -> Option<usize> {
    let mut rises = 0;
    for batch in &run.batches {
        let queries = text_column(batch.column_by_name("query_id")?).ok()?;
        let scores = numbers(batch, "score")?;
        for row in (1..scores.len()).filter(|&row| queries.value(row) == queries.value(row - 1)) {
            if scores[row] < scores[row - 1] {
                return None;
            }
            rises += usize::from(scores[row] > scores[row - 1]);
        }
    }
    Some(rises)
}
