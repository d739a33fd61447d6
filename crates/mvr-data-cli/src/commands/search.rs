//! `mvrdata search`.

use std::path::PathBuf;

use mvr_data::text::counted;
use mvr_data::{PackageSource, Result};
use mvr_data_exchange::{RunInput, Scope, SearchJob};
use mvr_data_remote::Location;
use mvr_data_search::{Metric, SearchOptions};

use crate::arguments::AllowFlag;
use crate::outcome::Outcome;
use crate::python::{PythonLibraries, needs_python};

/// Find each query's exact top k by MaxSim
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata search scifact-colbert -o exact.trec -k 1000
  mvrdata search scifact-bits -o bits.trec --queries scifact-colbert
  mvrdata search scifact-colbert -o rescored.parquet --candidates bm25.trec")]
pub(super) struct Search {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// The new run: Parquet if it ends in .parquet, else TREC text, gzipped if it ends in .gz
    #[arg(short, long, value_name = "RUN")]
    output: PathBuf,
    /// How many results to keep for each query
    #[arg(short, default_value_t = SearchOptions::default().k)]
    k: usize,
    /// dot, cosine or l2 [default: dot, if the manifest's scoring is chamfer or maxsim]
    #[arg(long)]
    metric: Option<Metric>,
    /// Search with another package's queries, such as float queries for quantised objects
    #[arg(long, value_name = "PKG")]
    queries: Option<Location>,
    /// Take only the queries that are judged in this split
    #[arg(long, value_name = "S")]
    split: Option<String>,
    /// Leave out the object that has the same ID as the query
    #[arg(long)]
    exclude_self: bool,
    /// Rerank: score only the objects that this run lists for each query
    #[arg(long, value_name = "RUN")]
    candidates: Option<PathBuf>,
    /// Leave out candidates that the package lacks, and queries that have none
    #[arg(long, requires = "candidates")]
    skip_unknown: bool,
    /// What each column of the candidates is, in order: query, object, rank, score, distance, or - to skip it
    #[arg(long, value_name = "ROLES", allow_hyphen_values = true, requires = "candidates")]
    run_columns: Option<String>,
    /// Where to do most of the work: cpu, or a GPU such as cuda or cuda:1. The result is the same [default: cpu]
    #[arg(long, value_name = "D")]
    device: Option<String>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    threads: Option<usize>,
    #[command(flatten)]
    allow: AllowFlag,
}

impl Search {
    pub(super) fn run(self, python: PythonLibraries<'_>) -> Result<Outcome> {
        let mut options = SearchOptions::default();
        options.k = self.k;
        options.metric = self.metric;
        options.split = self.split;
        options.exclude_self = self.exclude_self;
        options.skip_unknown = self.skip_unknown;
        options.threads = self.threads;
        options.allow = self.allow.doubts();
        if let Some(other) = self.queries {
            options.queries_from = Some(other.to_reader()?);
        }
        let no_device = |_: &str, _, _| Err(needs_python("--device runs PyTorch", "torch"));
        let job = SearchJob {
            package: self.package.to_reader()?,
            queries: None,
            candidates: self.candidates.map(RunInput::File),
            run_columns: self.run_columns,
            options,
            device: self.device.as_deref(),
            device_maxsim: python.device_maxsim.unwrap_or(&no_device),
            output: Some(self.output.clone()),
        };
        let found = job.run(Scope::All)?;
        let mut outcome = Outcome { warnings: found.warnings, ..Outcome::default() };
        let results = counted(found.run.num_rows(), "result");
        let queries = counted(found.queries, "query");
        outcome.wrote(&self.output, &format!("{results} for {queries}"));
        Ok(outcome)
    }
}
