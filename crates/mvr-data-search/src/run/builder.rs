//! The one place where a run's rows are checked and ranked.

use mvr_data::index::KeyIndex;
use mvr_data::text::quoted;
use mvr_data::{Error, Result, progress};

use super::ranked::Run;
use super::results::{Ranking, Results};

/// Takes a run's rows in any order, and refuses each bad one as it comes. A few kilobytes of Parquet or gzip can repeat
/// one row without end.
#[derive(Debug, Default)]
pub struct RunBuilder {
    query_ids: KeyIndex,
    /// Each query's results, in the order in which they came.
    results: Vec<Results>,
    /// The number of the query that came last.
    current: usize,
    /// The objects of the newest query. That finds every repeat while each query's rows are together.
    newest_objects: KeyIndex,
    /// The objects of each query that has come back after another, by its number.
    returned_objects: Vec<Option<Box<KeyIndex>>>,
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
        if self.results.is_empty() || self.query_ids.key(self.current) != query_id.as_bytes() {
            self.turn_to(query_id)?;
        }
        let objects = self.returned_objects[self.current].as_deref_mut().unwrap_or(&mut self.newest_objects);
        if objects.insert(object_id.as_bytes())?.is_some() {
            return Err(Error::invalid(format!(
                "lists object {} twice for query {}",
                quoted(object_id),
                quoted(query_id)
            )));
        }
        self.results[self.current].push(score, object_id);
        Ok(())
    }

    fn turn_to(&mut self, query_id: &str) -> Result<()> {
        let Some(earlier) = self.query_ids.insert(query_id.as_bytes())? else {
            let results = self.results.last_mut().map_or_else(Results::default, |last| {
                last.shrink_to_fit();
                Results::with_room_for(last)
            });
            self.current = self.results.len();
            self.results.push(results);
            self.returned_objects.push(None);
            self.newest_objects.clear();
            return Ok(());
        };
        self.current = earlier;
        if self.returned_objects[earlier].is_none() {
            let objects = self.returned_objects[earlier].insert(Box::default());
            self.results[earlier].view().ids().try_for_each(|id| objects.insert(id.as_bytes()).map(drop))?;
        }
        Ok(())
    }

    /// The position among [`Self::queries`] of the query that got the last result.
    #[inline]
    pub fn last_query(&self) -> usize {
        self.current
    }

    /// Each query's ID and results, both in the order in which they came.
    pub fn queries(&self) -> impl Iterator<Item = (&str, Ranking<'_>)> + Clone {
        self.results.iter().enumerate().map(|(query, results)| (self.query_ids.text(query), results.view()))
    }

    /// Ranks each query's results.
    pub fn finish(self) -> Result<Run> {
        let Self { query_ids, results, returned_objects, .. } = self;
        drop(returned_objects);
        let rank = |results: Results| progress::check_cancelled().map(|()| results.ranked());
        Ok(Run::new(query_ids, results.into_iter().map(rank).collect::<Result<_>>()?))
    }
}
