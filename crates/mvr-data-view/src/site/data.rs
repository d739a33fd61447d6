//! The loaded site, with the searches and scores that it has computed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use mvr_data::threads::locked;
use mvr_data::{DataReader, Notice, Result, TableRole};
use mvr_data_search::{Metric, SearchOptions, search_vectors};

use super::collection::Collection;
use super::judgments::Judgments;
use super::runs::{Ranking, Run};
use super::scores::Scores;
use crate::ViewOptions;

pub(crate) struct Site {
    pub(crate) collection: Collection,
    pub(crate) judgments: Judgments,
    pub(crate) runs: Vec<Run>,
    pub(crate) warnings: Vec<Notice>,
    /// Search results by query and metric, so that paging and Back do not search again.
    searches: Mutex<HashMap<(String, &'static str), Ranking>>,
    /// The runs' scores, by split and baseline.
    scores: Mutex<HashMap<(String, String), Arc<Scores>>>,
}

impl Site {
    pub(crate) fn load(packages: &[DataReader], options: &ViewOptions) -> Result<Self> {
        let collection = Collection::new(packages)?;
        let mut notices = collection.notices()?;
        let runs = Run::read_all(options, collection.main(), &mut notices)?;
        let warnings = options.allow.settle(notices)?;
        let judgments = Judgments::load(collection.packages(), &runs, options.split.as_deref())?;
        Ok(Self { collection, judgments, runs, warnings, searches: Mutex::default(), scores: Mutex::default() })
    }

    /// The exact results for one of the package's own queries.
    pub(crate) fn search(&self, package: &DataReader, query_id: &str, metric: Metric) -> Result<Ranking> {
        let key = (query_id.to_owned(), metric.into());
        if let Some(ranking) = locked(&self.searches).get(&key) {
            return Ok(ranking.clone());
        }
        let query = package.vectors(TableRole::query(), query_id)?;
        let mut options = SearchOptions::default();
        options.metric = Some(metric);
        let run = search_vectors(package, &[query.as_matrix()], &options)?.run;
        let ranking = run.rankings().next().map(|(_, ranking)| Ranking::of(ranking)).unwrap_or_default();
        locked(&self.searches).insert(key, ranking.clone());
        Ok(ranking)
    }

    /// The runs' scores in one split.
    pub(crate) fn scores(&self, split: &str, baseline: &str) -> Result<Arc<Scores>> {
        let key = (split.to_owned(), baseline.to_owned());
        if let Some(scores) = locked(&self.scores).get(&key) {
            return Ok(scores.clone());
        }
        let scores =
            Arc::new(Scores::compute(self.judgments.of_split(split)?, self.collection.main(), &self.runs, baseline)?);
        locked(&self.scores).insert(key, scores.clone());
        Ok(scores)
    }
}
