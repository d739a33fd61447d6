//! The table of `compare`, with each query's values.

use mvr_data::text::quoted;
use mvr_data::{Allow, DataReader, Qrels, Result};
use mvr_data_exchange::absent_queries;
use mvr_data_search::{CompareOptions, Comparer, Comparison};

use super::Run;

pub(crate) struct Scores {
    pub(crate) comparison: Comparison,
    /// Each query's value: by run, then measure, then query in the order of the judgments.
    pub(crate) values: Vec<Vec<Vec<f64>>>,
}

impl Scores {
    pub(super) fn compute(qrels: &Qrels, package: &DataReader, runs: &[Run], baseline: &str) -> Result<Self> {
        let mut options = CompareOptions::default();
        options.baseline = Some(baseline.into());
        // The page shows any doubt above the table.
        options.allow = Allow::DEFERRED;
        options.absent_queries = absent_queries(package)?;
        let mut comparer = Comparer::new(qrels, &options)?;
        for run in runs.iter().filter(|run| run.has_any_of(qrels)) {
            comparer.add(&run.name, &run.results).map_err(|error| error.within(quoted(&run.name)))?;
        }
        Ok(Self { values: comparer.values(), comparison: comparer.finish()? })
    }
}
