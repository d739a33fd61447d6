//! Runs, and one query's ranking in them.

use std::collections::HashMap;

use mvr_data::{DataReader, Error, Labels, Notice, Qrels, Result};
use mvr_data_exchange::RunOptions;
use mvr_data_exchange::commands::names_of_runs;
use mvr_data_search::{EvalOptions, RunBuilder, evaluate};

use crate::ViewOptions;

/// The measure that heads each ranking.
const HEADLINE_MEASURE: &str = "ndcg@10";

pub(crate) struct Run {
    pub(crate) name: String,
    pub(super) results: mvr_data_search::Run,
}

impl Run {
    pub(super) fn read_all(
        options: &ViewOptions,
        package: &DataReader,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Self>> {
        if options.run_columns.is_some() && options.runs.is_empty() {
            return Err(Error::unused_option("run-columns", "no run is given"));
        }
        let mut run_options = RunOptions::default();
        run_options.columns = options.run_columns.clone();
        run_options.split = options.split.clone();
        let mut runs = Vec::new();
        for (name, input) in names_of_runs(options.runs.clone(), None)?.0 {
            let (results, of_run) = input.read_named(&name, &run_options, Some(package))?;
            notices.extend(of_run);
            runs.push(Self { name, results });
        }
        Ok(runs)
    }

    pub(crate) fn has(&self, query_id: &str) -> bool {
        self.results.ranking(query_id).is_some()
    }

    pub(crate) fn has_any_of(&self, qrels: &Qrels) -> bool {
        qrels.keys().any(|query_id| self.has(query_id))
    }

    /// One query's ranking, which is empty if the run lacks the query.
    pub(crate) fn ranking(&self, query_id: &str) -> Ranking {
        self.results.ranking(query_id).map(Ranking::of).unwrap_or_default()
    }
}

/// One query's results, best first: each one's score and ID.
#[derive(Clone, Default)]
pub(crate) struct Ranking(pub(crate) Vec<(f64, String)>);

impl Ranking {
    pub(super) fn of(ranking: mvr_data_search::Ranking<'_>) -> Self {
        Self(ranking.results().map(|(score, id)| (score, id.into())).collect())
    }

    /// Each object's rank, from 1.
    pub(crate) fn ranks(&self) -> HashMap<&str, usize> {
        self.0.iter().map(|(_, id)| id.as_str()).zip(1..).collect()
    }

    /// The name and value of the measure that heads the ranking, which must not be empty.
    pub(crate) fn headline(&self, labels: &Labels) -> Result<(&'static str, f64)> {
        let mut run = RunBuilder::default();
        self.0.iter().try_for_each(|(score, id)| run.add("query", id, *score))?;
        let measure = HEADLINE_MEASURE.parse()?;
        let mut options = EvalOptions::default();
        options.measures = vec![measure];
        let evaluation = evaluate(&Qrels::from([("query".into(), labels.clone())]), &run.finish()?, &options)?;
        Ok((HEADLINE_MEASURE, evaluation.measures[&measure]))
    }
}
