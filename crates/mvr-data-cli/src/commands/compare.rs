//! `mvrdata compare`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::{CompareJob, RunInput, Truth, names_of_runs};
use mvr_data_remote::Location;
use mvr_data_search::{CompareOptions, TableFormat};

use crate::arguments::{AllowFlag, QrelsColumnFlags};
use crate::outcome::Outcome;

/// Score several runs in one table, with significance tests
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata compare scifact bm25.trec colbert.trec --split test -m ndcg@10
  mvrdata compare scifact exact.parquet plaid.trec lance.trec \\
    --exact exact.parquet --format latex")]
pub(super) struct Compare {
    /// The judgments: a package, its address or a qrels file
    #[arg(value_name = "PKG_OR_QRELS")]
    judgments: Location,
    /// The run files. The table names each by its file name, with folders where those are equal
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// An exact run. It adds exact-recall@10: the share of its top 10 that each run finds
    #[arg(long, value_name = "RUN")]
    exact: Option<PathBuf>,
    /// The run that the others are tested against [default: the first]
    #[arg(long, value_name = "RUN")]
    baseline: Option<PathBuf>,
    /// Any measure of eval, or exact-recall@K. Repeat it for more [default: ndcg@10, recall@100, mrr@10 and map]
    #[arg(short, long = "measure", value_name = "MEASURE", value_delimiter = ',')]
    measures: Vec<String>,
    /// Which split of the judgments to use, such as test. Needed if there are several
    #[arg(long, value_name = "S")]
    split: Option<String>,
    /// The lowest label that counts as relevant
    #[arg(long, value_name = "N", default_value_t = CompareOptions::default().min_relevance)]
    min_relevance: i16,
    /// Leave out each result that has its query's own ID
    #[arg(long)]
    exclude_self: bool,
    /// What each column of your own runs is, in order: query, object, rank, score, distance, or - to skip it
    #[arg(long, value_name = "ROLES", allow_hyphen_values = true)]
    run_columns: Option<String>,
    #[command(flatten)]
    qrels: QrelsColumnFlags,
    /// How the table is written
    #[arg(long, value_name = "text|csv|markdown|latex", default_value = "text", conflicts_with = "json")]
    format: TableFormat,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    allow: AllowFlag,
}

impl Compare {
    pub(super) fn run(self) -> Result<Outcome> {
        let (runs, baseline) = names_of_runs(self.runs, self.baseline)?;
        let mut options = CompareOptions::default();
        options.measures = self.measures;
        options.baseline = baseline;
        options.min_relevance = self.min_relevance;
        options.exclude_self = self.exclude_self;
        options.allow = self.allow.doubts();
        let job = CompareJob {
            truth: Truth::at(self.judgments)?,
            runs,
            exact: self.exact.map(RunInput::File),
            split: self.split,
            run_columns: self.run_columns,
            qrels: self.qrels.options(),
            options,
        };
        let comparison = job.run()?;
        let text = if self.json { Outcome::json(&comparison)?.text } else { comparison.to_table(self.format) };
        Ok(Outcome { text, warnings: comparison.warnings, ..Outcome::default() })
    }
}
