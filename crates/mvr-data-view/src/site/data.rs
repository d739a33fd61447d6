//! The loaded site, with the searches and scores that it has computed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use mvr_data::text::quoted;
use mvr_data::threads::locked;
use mvr_data::{Allow, DataReader, Notice, Result, TableRole};
use mvr_data_exchange::absent_queries;
use mvr_data_search::{CompareOptions, Comparer, Comparison, Metric, SearchOptions, search_vectors};

use super::collection::Collection;
use super::judgments::Judgments;
use super::runs::Run;
use crate::ViewOptions;

pub(crate) struct Site {
    pub(crate) collection: Collection,
    pub(crate) judgments: Judgments,
    pub(crate) runs: Vec<Run>,
    pub(crate) warnings: Vec<Notice>,
    /// Search results by query and metric, so that paging and Back do not search again.
    searches: Mutex<HashMap<(String, &'static str), mvr_data_search::Run>>,
    /// The runs' scores, by split and baseline.
    scores: Mutex<HashMap<(String, String), Arc<Scores>>>,
}

impl Site {
    pub(crate) fn load(packages: &[DataReader], options: &ViewOptions) -> Result<Self> {
        let mut notices = Vec::new();
        let collection = Collection::new(packages, &mut notices)?;
        let runs = Run::read_all(options, collection.main(), &mut notices)?;
        let warnings = options.allow.settle(notices)?;
        let judgments = Judgments::load(&collection.packages, &runs, options.split.as_deref())?;
        Ok(Self { collection, judgments, runs, warnings, searches: Mutex::default(), scores: Mutex::default() })
    }

    /// The exact results for one of the package's own queries, as a run in which the query's ID is `0`.
    pub(crate) fn search(&self, package: &DataReader, query_id: &str, metric: Metric) -> Result<mvr_data_search::Run> {
        let key = (query_id.to_owned(), metric.into());
        if let Some(run) = locked(&self.searches).get(&key) {
            return Ok(run.clone());
        }
        let query = package.vectors(TableRole::query(), query_id)?;
        let mut options = SearchOptions::default();
        options.metric = Some(metric);
        let run = search_vectors(package, &[query.as_matrix()], &options)?.run;
        locked(&self.searches).insert(key, run.clone());
        Ok(run)
    }

    /// The runs' scores in one split.
    pub(crate) fn scores(&self, split: &str, baseline: &str) -> Result<Arc<Scores>> {
        let key = (split.to_owned(), baseline.to_owned());
        if let Some(scores) = locked(&self.scores).get(&key) {
            return Ok(scores.clone());
        }
        let qrels = self.judgments.of_split(split)?;
        let mut options = CompareOptions::default();
        options.baseline = Some(baseline.into());
        // The page shows any doubt above the table.
        options.allow = Allow::DEFERRED;
        options.absent_queries = absent_queries(self.collection.main())?;
        let mut comparer = Comparer::new(qrels, &options)?;
        for run in self.runs.iter().filter(|run| run.has_any_of(qrels)) {
            comparer.add(&run.name, &run.results).map_err(|error| error.within(quoted(&run.name)))?;
        }
        let scores = Arc::new(Scores { values: comparer.values(), comparison: comparer.finish()? });
        locked(&self.scores).insert(key, scores.clone());
        Ok(scores)
    }
}

/// The table of `compare`, with each query's values.
pub(crate) struct Scores {
    pub(crate) comparison: Comparison,
    /// Each query's value: by run, then measure, then query in the order of the judgments.
    pub(crate) values: Vec<Vec<Vec<f64>>>,
}
