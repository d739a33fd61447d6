//! The `eval` command.

use std::path::PathBuf;

use mvr_data::options::{Argument, Kind};
use mvr_data::{Allow, Error, Result, request, spelling};
use mvr_data_files::{Notes, ReadOptions, Reading};
use mvr_data_remote::Location;
use mvr_data_search::{EvalOptions, Evaluation};

use crate::command::{Command, Host};
use crate::evaluator::{Evaluator, Truth};
use crate::judgments::{Judgments, absent_queries, refuse_swapped};
use crate::qrels::QrelsOptions;
use crate::runs::{RunInput, RunOptions, RunReader};

request! {
    /// Score a run as trec_eval does, or against an exact run.
    pub struct Eval {
        /// The judgments (a package, its address or a qrels file), then the run. With `exact`, only the run.
        #[option(positional, command_only, value_name = "PKG_OR_QRELS RUN")]
        pub paths: Vec<PathBuf>,
        /// A package, a qrels file or {query_id: {object_id: relevance}}. With `exact`, an exact run.
        #[option(positional, python_only)]
        pub judgments: Option<Judgments>,
        /// A file, a table of query_id, object_id and score, or {query_id: {object_id: score}}.
        #[option(positional, python_only)]
        pub run: Option<RunInput>,
        /// Score against this exact run instead of judgments: recall@K is the share of its top K that the run finds.
        #[option(command_only, value_name = "EXACT_RUN")]
        pub exact: Option<RunInput>,
        /// Take `judgments` as an exact run: recall@K is the share of its top K that the run finds. Any that tie count.
        #[option(python_only, name = "exact")]
        pub is_exact: bool,
        /// The measures, and how they are averaged.
        pub options: EvalOptions,
        /// Score documents in a run of their passages. With '#', the result d7#2 counts as d7, at its best passage's score.
        #[option(value_name = "SEPARATOR")]
        pub passages: Option<String>,
        /// Which split of the judgments to use, such as test. Needed if there are several.
        #[option(value_name = "S")]
        pub split: Option<String>,
        /// What each column of the run is, in order: query, object, rank, score, distance, or - to skip it. Or by
        /// name, as in query=qid,object=hits.id.
        #[option(value_name = "ROLES", kind = Kind::ColumnRoles)]
        pub run_columns: Option<String>,
        /// How a file of judgments is read.
        pub qrels: QrelsOptions,
        /// How files are read, where their bytes do not say it.
        pub read: ReadOptions,
        /// Print each query's values too.
        #[option(command_only)]
        pub per_query: bool,
        /// Print JSON.
        #[option(command_only)]
        pub json: bool,
    }
}

impl Command for Eval {
    const NAME: &str = "eval";
    const EXAMPLES: &[&str] = &[
        "mvrdata eval scifact run.trec --split test -m ndcg@10 -m recall@100",
        "mvrdata eval qrels.dl19.txt run.trec.gz --min-relevance 2 --per-query",
        "mvrdata eval --exact exact.trec approximate.trec -m recall@10",
    ];
    const REQUIRED: &[&str] = &["judgments", "run"];
    const PYTHON_POSITIONAL: &[&str] = &["measures"];
    type Report = Evaluation;

    fn run(mut self, _: &Host<'_>) -> Result<Evaluation> {
        let paths = self.files();
        let run = self.paths.pop().map(RunInput::File).or(self.run.take()).ok_or_else(wrong_inputs)?;
        let evaluation = self.prepare().and_then(|evaluator| evaluator.evaluate(run));
        evaluation
            .map_err(|error| paths.and_then(|[first, second]| refuse_swapped(&first, &second, &error)).unwrap_or(error))
    }
}

fn wrong_inputs() -> Error {
    Error::invalid(spelling::either(
        "give either PKG_OR_QRELS and RUN, or --exact EXACT_RUN and RUN",
        "give judgments and a run",
    ))
}

impl Eval {
    /// The paths of the judgments and of the run, if both are given as paths and without roles.
    fn files(&self) -> Option<[PathBuf; 2]> {
        let paths = match (&self.judgments, &self.run) {
            (Some(Judgments::At(Location::Named(first))), Some(RunInput::File(second))) => {
                vec![first.clone(), second.clone()]
            }
            _ => self.paths.clone(),
        };
        paths.try_into().ok().filter(|_| !self.is_exact && self.run_columns.is_none() && self.qrels.columns.is_none())
    }

    /// Reads the judgments or the exact run of a request that has no run yet.
    pub fn prepare(mut self) -> Result<Evaluator> {
        let allow = std::mem::replace(&mut self.options.allow, Allow::DEFERRED);
        let (notes, reading) = (Notes::new(allow), Reading::new(&self.read));
        let mut judgments = self.paths.pop().map(Judgments::parse_path).transpose()?.or(self.judgments.take());
        if self.is_exact {
            self.exact = judgments.take().map(Judgments::into_run).transpose()?;
        }
        let options = RunOptions {
            columns: self.run_columns.take(),
            split: self.split.clone(),
            passages: self.passages.take(),
            reading: reading.clone(),
            ..RunOptions::default()
        };
        let reader = RunReader::new(&options, 1 + usize::from(self.exact.is_some()))?;
        // Flags between the paths let the parser take more than two.
        let truth = match (judgments, self.exact.take(), self.paths.is_empty()) {
            (None, Some(exact), true) => {
                self.refuse_options_of_judgments()?;
                Truth::Exact(reader.as_scored(reader.read(exact, "the exact run", &notes)?, None)?.0, self.options)
            }
            (Some(judgments), None, true) => {
                let (qrels, package) = judgments.read(self.split.as_deref(), &self.qrels, &reading, &notes)?;
                if let Some(package) = &package {
                    self.options.absent_queries = absent_queries(package)?;
                }
                let indexed = mvr_data_search::Evaluator::new(&qrels, self.options)?;
                Truth::Judged(qrels, indexed, package)
            }
            _ => return Err(wrong_inputs()),
        };
        Ok(Evaluator { truth, reader: reader.into(), reading, allow, notices: notes.into_notices() })
    }

    fn refuse_options_of_judgments(&self) -> Result<()> {
        let labelled = [
            ("split", self.split.is_some()),
            ("min-relevance", self.options.min_relevance != EvalOptions::default().min_relevance),
        ];
        Error::refuse_unused(labelled, "an exact run has neither splits nor labels")?;
        self.qrels.refuse_if_set()
    }
}
