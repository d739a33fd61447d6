//! A run, checked and ranked.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};

use arrow_array::{Array, RecordBatch};
use mvr_data::numbers::{Dtype, widen};
use mvr_data::progress;
use mvr_data::text::{listed, quoted};
use mvr_data::write::text_column;
use mvr_data::{Error, Result, Table};

use crate::search::ranked_table;

/// One result. A better one compares as less, so ascending order is rank order.
#[derive(Debug, Clone)]
pub(crate) struct Hit {
    pub(crate) score: f64,
    pub(crate) object_id: Box<str>,
}

impl Hit {
    /// `Less` if this hit ranks above the given one: by score descending, then by ID descending.
    ///
    /// Scores are never NaN, and 0 equals -0.
    pub(crate) fn rank_against(&self, score: f64, object_id: &str) -> Ordering {
        score.partial_cmp(&self.score).unwrap_or(Ordering::Equal).then_with(|| object_id.cmp(&self.object_id))
    }
}

impl Ord for Hit {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank_against(other.score, &other.object_id)
    }
}

impl PartialOrd for Hit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Hit {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Hit {}

/// Each query's results, best first.
pub(crate) type Rankings = BTreeMap<String, Vec<Hit>>;

/// Groups a run's rows by query and ranks them. `name` says which run a message is about.
pub(crate) fn rankings(run: &Table, name: &str) -> Result<Rankings> {
    let mut rankings = Rankings::new();
    for batch in &run.batches {
        progress::check_cancelled()?;
        add_batch(batch, &mut rankings).map_err(|error| error.within(name))?;
    }
    for (query, hits) in &mut rankings {
        progress::check_cancelled()?;
        let mut seen = HashSet::with_capacity(hits.len());
        if let Some(hit) = hits.iter().find(|hit| !seen.insert(&hit.object_id)) {
            let object = quoted(&hit.object_id);
            let query = quoted(query);
            return Err(Error::invalid(format!("{name} lists object {object} twice for query {query}")));
        }
        hits.sort_unstable();
    }
    Ok(rankings)
}

/// Any run as a search gives it: checked, ranked, and with its queries in the order of their first rows.
pub fn to_ranked_table(run: &Table) -> Result<Table> {
    let rankings = rankings(run, "the run")?;
    let mut results = Vec::new();
    let mut seen = HashSet::new();
    for batch in &run.batches {
        for query in text_column(&batch["query_id"])?.iter().flatten() {
            if let Some((query, hits)) = rankings.get_key_value(query)
                && seen.insert(query)
            {
                results.push((query.as_str(), hits.iter().map(|hit| (hit.score, &*hit.object_id)).collect()));
            }
        }
    }
    ranked_table(&results)
}

fn add_batch(batch: &RecordBatch, rankings: &mut Rankings) -> Result<()> {
    let column = |name: &str| {
        let found = || listed(batch.schema_ref().fields().iter().map(|field| field.name()));
        let missing = || Error::invalid(format!("it needs query_id, object_id and score, and has {}", found()));
        batch.column_by_name(name).ok_or_else(missing)
    };
    let ids = |name| text_column(column(name)?).map_err(|error| Error::invalid(error.message()).within(name));
    let queries = ids("query_id")?;
    let objects = ids("object_id")?;
    let score_column = column("score")?;
    let (number, bytes) = Dtype::values_of(score_column).map_err(|error| error.within("score"))?;
    let mut scores = Vec::new();
    widen(&bytes, number, &mut scores);
    for (row, score) in scores.into_iter().enumerate() {
        let query = queries.value(row);
        let object = objects.value(row);
        if score.is_nan() || score_column.is_null(row) {
            return Err(Error::invalid(format!("object {} has no score for query {}", quoted(object), quoted(query))));
        }
        let hit = Hit { score, object_id: object.into() };
        match rankings.get_mut(query) {
            Some(hits) => hits.push(hit),
            None => rankings.entry(query.into()).or_default().push(hit),
        }
    }
    Ok(())
}
