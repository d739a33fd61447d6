//! The one place where a run's rows are checked and ranked.

use std::collections::HashSet;

use mvr_data::index::KeyIndex;
use mvr_data::text::quoted;
use mvr_data::{Error, Result, progress};

use super::ranked::{Run, rank_order};

/// Takes a run's rows in any order, and refuses each bad one as it comes. A few kilobytes of Parquet or gzip can repeat
/// one row without end.
#[derive(Debug, Default)]
pub struct RunBuilder {
    query_ids: KeyIndex,
    object_ids: KeyIndex,
    queries: Vec<u32>,
    objects: Vec<u32>,
    scores: Vec<f64>,
    /// For each object, the last query that listed it. That finds every repeat while each query's rows are together.
    last_query: Vec<Option<u32>>,
    /// Every pair of a query and an object, once a query has come back after another.
    pairs: Option<HashSet<(u32, u32)>>,
}

impl RunBuilder {
    /// Adds a result. A higher score is better.
    pub fn add(&mut self, query_id: &str, object_id: &str, score: f64) -> Result<()> {
        if score.is_nan() {
            return Err(Error::invalid(format!(
                "the score of object {} for query {} is NaN or missing",
                quoted(object_id),
                quoted(query_id)
            )));
        }
        let query = self.query_number(query_id)?;
        let object = self.object_ids.intern(object_id.as_bytes())?;
        self.last_query.resize(self.object_ids.next_number(), None);
        let is_new = match &mut self.pairs {
            Some(pairs) => pairs.insert((query, object as u32)),
            None => self.last_query[object].replace(query) != Some(query),
        };
        if !is_new {
            return Err(Error::invalid(format!(
                "lists object {} twice for query {}",
                quoted(object_id),
                quoted(query_id)
            )));
        }
        self.queries.push(query);
        self.objects.push(object as u32);
        self.scores.push(score);
        Ok(())
    }

    fn query_number(&mut self, query_id: &str) -> Result<u32> {
        if let Some(&last) =
            self.queries.last().filter(|&&last| self.query_ids.key(last as usize) == query_id.as_bytes())
        {
            return Ok(last);
        }
        let Some(earlier) = self.query_ids.insert(query_id.as_bytes())? else {
            return Ok(self.query_ids.next_number() as u32 - 1);
        };
        self.pairs.get_or_insert_with(|| self.queries.iter().copied().zip(self.objects.iter().copied()).collect());
        Ok(earlier as u32)
    }

    /// The query's number and the score of each row, in the order in which the rows came.
    pub fn rows(&self) -> impl Iterator<Item = (usize, f64)> {
        self.queries.iter().map(|&query| query as usize).zip(self.scores.iter().copied())
    }

    /// The ID of the query that has this number in [`Self::rows`].
    pub fn query_id(&self, number: usize) -> &str {
        self.query_ids.text(number)
    }

    /// The ID of the object in this row of [`Self::rows`].
    pub fn object_id(&self, row: usize) -> &str {
        self.object_ids.text(self.objects[row] as usize)
    }

    /// Groups the rows by query, and ranks each query's.
    pub fn finish(self) -> Result<Run> {
        let Self { query_ids, object_ids, mut queries, mut objects, mut scores, pairs, .. } = self;
        if pairs.is_some() {
            drop(pairs);
            let mut order = Vec::from_iter(0..queries.len());
            order.sort_by_key(|&row| queries[row]);
            objects = order.iter().map(|&row| objects[row]).collect();
            scores = order.iter().map(|&row| scores[row]).collect();
            queries.sort_unstable();
        }

        let mut rows = vec![None; query_ids.next_number()];
        let mut results: Vec<(f64, u32)> = Vec::new();
        let mut start = 0;
        for group in queries.chunk_by(u32::eq) {
            progress::check_cancelled()?;
            let range = start..start + group.len();
            results.clear();
            results.extend(range.clone().map(|row| (scores[row], objects[row])));
            let id = |object: u32| object_ids.key(object as usize);
            results.sort_unstable_by(|left, right| rank_order(left.0, right.0, || id(left.1).cmp(id(right.1))));
            for (row, &result) in range.clone().zip(&results) {
                (scores[row], objects[row]) = result;
            }
            start = range.end;
            rows[group[0] as usize] = Some(range);
        }
        Ok(Run {
            query_ids: query_ids.into(),
            object_ids: object_ids.into(),
            rows,
            objects: objects.into(),
            scores: scores.into(),
            ..Run::default()
        })
    }
}
