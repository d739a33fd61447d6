//! The runs that the user has given, and their scores.

use std::sync::Arc;

use mvr_data::text::quoted;
use mvr_data::{Allow, DataReader, Error, Notice, Qrels, Result};
use mvr_data_exchange::commands::name_run_files;
use mvr_data_exchange::{Reading, RunInput, RunOptions, RunReader, absent_queries};
use mvr_data_search::{CompareOptions, Comparer, Comparison};

use super::recent::Recent;
use super::{Collection, Judgments};
use crate::ViewOptions;

pub(crate) struct Run {
    pub(crate) name: String,
    pub(crate) results: mvr_data_search::Run,
}

impl Run {
    pub(crate) fn has(&self, query_id: &str) -> bool {
        self.results.ranking(query_id).is_some()
    }

    pub(crate) fn has_any_of(&self, qrels: &Qrels) -> bool {
        qrels.keys().any(|query_id| self.has(query_id))
    }
}

pub(crate) struct Runs {
    pub(crate) all: Vec<Run>,
    /// The measures, and the exact run.
    options: CompareOptions,
    /// By split and baseline.
    scores: Recent<(String, String), Comparison>,
}

impl Runs {
    pub(super) fn read(options: &ViewOptions, collection: &Collection, notices: &mut Vec<Notice>) -> Result<Self> {
        let about_runs = [
            ("run-columns", options.run_columns.is_some()),
            ("measure", !options.measures.is_empty()),
            ("exact", options.exact.is_some()),
        ];
        if options.runs.is_empty() {
            Error::refuse_unused(about_runs, "no run is given")?;
        }
        let mut run_options = RunOptions::default();
        run_options.columns = options.run_columns.clone();
        run_options.split = options.split.clone();
        run_options.reading = Reading::new(&options.read);
        let reader = RunReader::new(&run_options, options.runs.len() + usize::from(options.exact.is_some()))?;
        let mut compare_options = CompareOptions::default();
        compare_options.measures = options.measures.clone();
        compare_options.per_query = true;
        // The page shows any doubt above the table.
        compare_options.allow = Allow::DEFERRED;
        if let Some(path) = &options.exact {
            let (exact, of_exact) = reader.read_exact(RunInput::File(path.clone()), Some(collection.main()))?;
            notices.extend(of_exact);
            compare_options.exact = Some(exact);
        }
        let mut all = Vec::new();
        for (name, input) in name_run_files(options.runs.clone(), None)?.0 {
            let (results, of_run) = reader.read_named(input, &name, Some(collection.main()))?;
            notices.extend(of_run);
            all.push(Run { name, results });
        }
        reader.finish()?;
        run_options.reading.refuse_if_unused()?;
        Ok(Self { all, options: compare_options, scores: Recent::default() })
    }

    /// Refuses a wrong measure or exact run at the start, and not on a page that may never be opened.
    pub(super) fn check_measures(&self, judgments: &Judgments) -> Result<()> {
        judgments.splits().next().map_or(Ok(()), |(_, qrels)| Comparer::new(qrels, &self.options).map(drop))
    }

    /// The scores, in one split, of the runs that have any of its queries.
    pub(crate) fn scores(
        &self,
        package: &DataReader,
        (split, qrels): (&str, &Qrels),
        baseline: &str,
    ) -> Result<Arc<Comparison>> {
        self.scores.get_or_make((split.into(), baseline.into()), || {
            let mut options = self.options.clone();
            options.baseline = Some(baseline.into());
            options.absent_queries = absent_queries(package)?;
            let mut comparer = Comparer::new(qrels, &options)?;
            for run in self.all.iter().filter(|run| run.has_any_of(qrels)) {
                comparer.add(&run.name, &run.results).map_err(|error| error.within(quoted(&run.name)))?;
            }
            comparer.finish()
        })
    }
}
