//! Signs that a run is not what its author meant. A run that is too malformed to check is refused when it is scored.

use std::collections::BTreeMap;
use std::path::Path;

use arrow_array::{Array, RecordBatch};
use mvr_data::internal::arrow::text_column;
use mvr_data::internal::index::KeyIndex;
use mvr_data::internal::numbers::{Number, widen};
use mvr_data::internal::spelling;
use mvr_data::internal::text::counted;
use mvr_data::{DataReader, ErrorKind, Result, Table, TableRole};

use crate::notes::Notes;
use crate::report::Tally;

/// A column's values, with NaN for a null.
fn numbers(batch: &RecordBatch, name: &str) -> Option<Vec<f64>> {
    let column = batch.column_by_name(name)?;
    let (number, bytes) = Number::values_of(column).ok()?;
    let mut values = Vec::new();
    widen(&bytes, number, &mut values);
    Some(
        values.into_iter().enumerate().map(|(row, value)| if column.is_null(row) { f64::NAN } else { value }).collect(),
    )
}

/// Each query's ranks and scores.
fn ranked_scores(run: &Table) -> Option<BTreeMap<String, Vec<(f64, f64)>>> {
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

/// Scores decide the order, so distances in their place turn each ranking upside down.
pub(crate) fn warn_of_contradicting_ranks(run: &Table, path: &Path, notes: &Notes) {
    let by_query = ranked_scores(run).unwrap_or_default();
    let all_queries = by_query.len();
    let mut contradicted = Tally::default();
    for (query, mut rows) in by_query {
        // Equal ranks say nothing, so they go in the order of their scores.
        rows.sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then(right.1.total_cmp(&left.1)));
        if rows.windows(2).any(|pair| pair[1].1 > pair[0].1) {
            contradicted.add(&query);
        }
    }
    if let Some(queries) = contradicted.describe("query") {
        notes.warn(format!(
            "{}: the ranks contradict the scores for {queries} of {all_queries}, and the scores decide. If lower is \
             better, give that column the role distance in {}; to go by the ranks, give it -",
            path.display(),
            spelling::option("run-columns")
        ));
    }
}

/// Results are written best first, so a column without a name that only rises within each query holds distances.
pub(super) fn warn_of_rising_scores(run: &Table, path: &Path, notes: &Notes) {
    const FEWEST_RISES: usize = 2;
    let mut rises = 0;
    for batch in &run.batches {
        // A run with ranks is checked against those instead.
        if batch.column_by_name("rank").is_some_and(|ranks| ranks.null_count() < ranks.len()) {
            return;
        }
        let Some(Ok(queries)) = batch.column_by_name("query_id").map(|column| text_column(column)) else { return };
        let Some(scores) = numbers(batch, "score") else { return };
        for row in (1..scores.len()).filter(|&row| queries.value(row) == queries.value(row - 1)) {
            if scores[row] < scores[row - 1] {
                return;
            }
            rises += usize::from(scores[row] > scores[row - 1]);
        }
    }
    if rises >= FEWEST_RISES {
        notes.warn(format!(
            "{}: each query's scores rise from row to row, and the highest counts as best. If lower is better, give \
             that column the role distance, as in {}",
            path.display(),
            spelling::option_with("run-columns", "query,object,distance")
        ));
    }
}

/// An index that returns row numbers gives a run that scores near zero, with no other sign.
///
/// Only the IDs of `base` are read. If that table is lost or damaged, the check is left out: scoring does not need it.
pub(crate) fn warn_of_absent_objects(run: &Table, package: &DataReader, notes: &Notes) -> Result<()> {
    // A warning is not worth fetching every object from a server.
    if package.files().is_remote() {
        return Ok(());
    }
    let mut listed = KeyIndex::default();
    for batch in &run.batches {
        let Some(Ok(objects)) = batch.column_by_name("object_id").map(|column| text_column(column)) else {
            return Ok(());
        };
        for id in objects.iter().flatten() {
            listed.insert(id.as_bytes())?;
        }
    }
    let mut is_present = vec![false; listed.next_number()];
    let mut has_objects = false;
    let visited = package.visit_ids(TableRole::base(), |id| {
        has_objects = true;
        if let Some(number) = listed.find(id.as_bytes()) {
            is_present[number] = true;
        }
        Ok(())
    });
    match visited {
        Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
        Ok(()) if has_objects => {}
        _ => return Ok(()),
    }
    // A judged object that the corpus lacks is set aside, and still counts when a run finds it.
    package.visit_judgments(|judgment| {
        if let Some(number) = listed.find(judgment.object_id.as_bytes()) {
            is_present[number] = true;
        }
        Ok(())
    })?;
    let mut absent = Tally::default();
    for number in listed.numbers().filter(|&number| !is_present[number]) {
        absent.add(listed.text(number));
    }
    if let Some(ids) = absent.describe("ID") {
        notes.warn(format!(
            "the package lacks {ids} of the run's {}; the run may hold row numbers, or be of another collection",
            counted(is_present.len(), "object")
        ));
    }
    Ok(())
}
