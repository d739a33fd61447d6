//! A run from what an index returned.

use std::collections::HashSet;

use mvr_data::index::KeyIndex;
use mvr_data::text::{counted, quoted};
use mvr_data::{Allow, DataReader, Doubt, Error, Notice, PackageSource, Result, TableRole};
use mvr_data_search::Run;

use super::order::{RISES_IN_LISTS, RowsAsRead};

/// What an index returns where it has fewer results than it was asked for.
const PADDING: i64 = -1;

/// The objects that an index found, with a list for each query. A -1 is padding, and is skipped.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum IndexHits {
    /// Rows of `base`, counted from 0.
    Rows(Vec<Vec<i64>>),
    /// IDs of `base`.
    Ids(Vec<Vec<String>>),
}

/// What an index returned.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct IndexResults {
    /// The objects.
    pub hits: IndexHits,
    /// A score for each.
    pub scores: Vec<Vec<f64>>,
    /// Whether lower scores are better.
    pub are_distances: bool,
    /// The query of each list. By default they are the package's, in its order.
    pub query_ids: Option<Vec<String>>,
    /// The doubts in spite of which the run is made.
    pub allow: Allow,
}

impl IndexResults {
    /// Results for all the package's queries, of which higher scores are better.
    pub fn new(hits: IndexHits, scores: Vec<Vec<f64>>) -> Self {
        Self { hits, scores, are_distances: false, query_ids: None, allow: Allow::default() }
    }

    fn noun(&self) -> &'static str {
        if self.are_distances { "distance" } else { "score" }
    }

    /// Adds one query's list to the run.
    fn add_list(&self, list: usize, query: &str, objects: &KeyIndex, run: &mut RowsAsRead) -> Result<()> {
        let in_query = |error: Error| error.within(format!("query {}", quoted(query)));
        let rows = self.hits.rows_of(list, objects).map_err(in_query)?;
        if rows.len() != self.scores[list].len() {
            let scores = counted(self.scores[list].len(), self.noun());
            return Err(in_query(Error::invalid(format!("has {}, but {scores}", counted(rows.len(), "result")))));
        }
        // In a loop of their own, the IDs are fetched from memory many at a time.
        let ids: Vec<_> = rows.into_iter().map(|row| Some(objects.text(row?))).collect();
        for (id, &score) in ids.into_iter().zip(&self.scores[list]) {
            if let Some(id) = id {
                // Negation would write a distance of 0 as -0.
                let score = if self.are_distances { 0.0 - score } else { score };
                run.results.add(query, id, score).map_err(|error| error.within("the index's results"))?;
            }
        }
        Ok(())
    }
}

impl IndexHits {
    fn list_count(&self) -> usize {
        match self {
            Self::Rows(lists) => lists.len(),
            Self::Ids(lists) => lists.len(),
        }
    }

    /// The row of each of one query's hits, or `None` for padding.
    fn rows_of(&self, list: usize, objects: &KeyIndex) -> Result<Vec<Option<usize>>> {
        let row_count = objects.next_number();
        let checked_row = |&row: &i64| match usize::try_from(row) {
            Ok(row) if row < row_count => Ok(Some(row)),
            _ if row == PADDING => Ok(None),
            _ => Err(Error::invalid(format!(
                "base has no row {row}: it has {}, counted from 0",
                counted(row_count, "row")
            ))),
        };
        let row_of_id = |id: &String| match objects.find(id.as_bytes()) {
            None if *id != PADDING.to_string() => Err(Error::invalid(format!(
                "base has no object {}; if that is a row's number, give it as a row",
                quoted(id)
            ))),
            row => Ok(row),
        };
        match self {
            Self::Rows(lists) => lists[list].iter().map(checked_row).collect(),
            Self::Ids(lists) => lists[list].iter().map(row_of_id).collect(),
        }
    }
}

/// Makes a run, as `search` gives one, of what an index returned. It gives warnings too.
///
/// A row or ID that the package lacks is refused.
pub fn make_run(package: impl PackageSource, results: &IndexResults) -> Result<(Run, Vec<Notice>)> {
    let (reader, unverified) = package.to_reader()?.verified()?;
    let query_ids = query_ids(&reader, results.query_ids.as_deref())?;
    for (lists, noun) in [(results.hits.list_count(), "result"), (results.scores.len(), results.noun())] {
        if lists != query_ids.len() {
            let found =
                format!("there are {} of {noun}s for {}", counted(lists, "list"), counted(query_ids.len(), "query"));
            return Err(Error::invalid(format!("{found}; if only some were searched, query_ids names them")));
        }
    }
    let objects = reader.id_index(TableRole::base())?;
    let mut run = RowsAsRead::default();
    for (list, query) in query_ids.into_iter().enumerate() {
        results.add_list(list, query, objects, &mut run)?;
    }
    let mut notices = Vec::from_iter(unverified);
    // An index returns its best result first. A few results could be in the opposite order by chance.
    if run.trend().only_rises(RISES_IN_LISTS) {
        let other = if results.are_distances { "scores" } else { "distances" };
        let message = format!(
            "every list has its worst {} first, so they are probably {other}; give them as {other}",
            results.noun()
        );
        notices.push(Notice::new(Doubt::RankingReversed, message));
    }
    Ok((run.results.finish()?, results.allow.settle(notices)?))
}

fn query_ids<'a>(reader: &'a DataReader, given: Option<&'a [String]>) -> Result<Vec<&'a str>> {
    let own = reader.id_index(TableRole::query())?;
    let Some(given) = given else { return Ok(own.numbers().map(|row| own.text(row)).collect()) };
    let mut seen = HashSet::new();
    for id in given {
        // A package without queries is searched with those of another.
        if own.next_number() > 0 && own.find(id.as_bytes()).is_none() {
            return Err(Error::invalid(format!("has no query {}", quoted(id))).in_file(reader.root_path()));
        }
        if !seen.insert(id) {
            return Err(Error::invalid(format!("query {} is named twice", quoted(id))));
        }
    }
    Ok(given.iter().map(String::as_str).collect())
}
