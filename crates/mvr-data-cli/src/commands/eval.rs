//! `mvrdata eval`.

use std::path::PathBuf;

use mvr_data::text::printable;
use mvr_data::{Error, Result};
use mvr_data_exchange::{EvalJob, RunInput, Truth};
use mvr_data_remote::Location;
use mvr_data_search::{EvalOptions, Evaluation, Measure};

use crate::arguments::{AllowFlag, QrelsColumnFlags};
use crate::outcome::Outcome;

/// Score a run as trec_eval does, or against an exact run
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata eval scifact run.trec --split test -m ndcg@10 -m recall@100
  mvrdata eval qrels.dl19.txt run.trec.gz --min-relevance 2 --per-query
  mvrdata eval --exact exact.trec approximate.trec -m recall@10")]
pub(super) struct Eval {
    /// The judgments (a package, its address or a qrels file), then the run. With --exact, only the run
    #[arg(value_names = ["PKG_OR_QRELS", "RUN"], required = true, num_args = 1..=2)]
    paths: Vec<PathBuf>,
    /// Score against this exact run instead of judgments: recall@K is the share of its top K that the run finds
    #[arg(long, value_name = "EXACT_RUN", conflicts_with_all = ["split", "min_relevance"])]
    exact: Option<PathBuf>,
    /// Such as ndcg@10, recall@100, p@5, mrr, mrr@10, map, success@5 or judged@10, or as ir_measures and
    /// trec_eval name them. Repeat it for more
    /// [default: ndcg@10, recall@100, mrr@10 and map; with --exact, recall@10]
    #[arg(short, long = "measure", value_name = "MEASURE", value_delimiter = ',')]
    measures: Vec<Measure>,
    /// What each column of the run is, in order: query, object, rank, score, distance, or - to skip it
    #[arg(long, value_name = "ROLES", allow_hyphen_values = true)]
    run_columns: Option<String>,
    #[command(flatten)]
    qrels: QrelsColumnFlags,
    /// Which split of the judgments to use, such as test. Needed if there are several
    #[arg(long, value_name = "S")]
    split: Option<String>,
    /// The lowest label that counts as relevant
    #[arg(long, value_name = "N", default_value_t = EvalOptions::default().min_relevance)]
    min_relevance: i16,
    /// Give 0 to each judged query that is missing from the run, as trec_eval -c does
    #[arg(long)]
    complete: bool,
    /// Leave out each result that has its query's own ID
    #[arg(long)]
    exclude_self: bool,
    /// Print each query's values too
    #[arg(long)]
    per_query: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    allow: AllowFlag,
}

impl Eval {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut options = EvalOptions::default();
        options.measures = self.measures;
        options.min_relevance = self.min_relevance;
        options.complete = self.complete;
        options.exclude_self = self.exclude_self;
        options.allow = self.allow.doubts();
        let (truth, run) = match (self.exact, &self.paths[..]) {
            (Some(exact), [run]) => (Truth::ExactRun(RunInput::File(exact)), run),
            (None, [judgments, run]) => (Truth::at(Location::from(judgments.clone()))?, run),
            _ => return Err(Error::invalid("give either PKG_OR_QRELS and RUN, or --exact EXACT_RUN and RUN")),
        };
        let job = EvalJob {
            truth,
            run: RunInput::File(run.clone()),
            split: self.split,
            run_columns: self.run_columns,
            qrels: self.qrels.options(),
            options,
        };
        let evaluation = job.run()?;
        let outcome =
            if self.json { Outcome::json(&evaluation)? } else { trec_eval_table(&evaluation, self.per_query) };
        Ok(Outcome { warnings: evaluation.warnings, ..outcome })
    }
}

/// Measure, query and value, as trec_eval lays them out.
fn trec_eval_table(evaluation: &Evaluation, per_query: bool) -> Outcome {
    let mut text = String::new();
    if per_query {
        for (query, values) in &evaluation.per_query {
            for (measure, value) in values {
                text += &format!("{measure:<12}\t{}\t{value:.6}\n", printable(query));
            }
        }
    }
    text += &format!("{:<12}\tall\t{}\n", "queries", evaluation.queries);
    for (measure, value) in &evaluation.measures {
        text += &format!("{measure:<12}\tall\t{value:.6}\n");
    }
    Outcome { text, ..Outcome::default() }
}
