//! `search` and `eval` as the command and Python run them: from files or tables, to a file or a table.

use std::path::PathBuf;

use mvr_data::internal::errors::InFile;
use mvr_data::{DataReader, Matrix, Qrels, Result, Table};
use mvr_data_search::internal::Search;
use mvr_data_search::{EvalOptions, Evaluation, Found, SearchOptions, evaluate, evaluate_exact};

use crate::{RunWriter, read_qrels, read_run};

/// A run, as a front end was given it.
pub enum RunInput {
    /// A file in any of the forms that [`read_run`] takes.
    File(PathBuf),
    /// A table of `query_id`, `object_id` and `score`.
    Table(Table),
}

impl RunInput {
    fn into_table(self) -> Result<Table> {
        match self {
            Self::File(path) => read_run(path),
            Self::Table(table) => Ok(table),
        }
    }
}

/// The part of a search that one call does.
pub enum Scope<'a> {
    /// All of it.
    All,
    /// Only these shards of `base`.
    Shards(Vec<String>),
    /// Joining the results for shards that together are all of `base`.
    Merge(Box<dyn Iterator<Item = Result<Table>> + 'a>),
}

/// One search, from its inputs to its output file.
pub struct SearchJob<'a> {
    /// The Embedded package.
    pub package: DataReader,
    /// Queries to take in place of the package's own.
    pub queries: Option<&'a [Matrix<'a>]>,
    /// Becomes the options' `candidates`.
    pub candidates: Option<RunInput>,
    /// What is searched for.
    pub options: SearchOptions,
    /// The new run file, if one is wanted.
    pub output: Option<PathBuf>,
}

impl SearchJob<'_> {
    /// Searches, and publishes the output.
    pub fn run(mut self, scope: Scope<'_>) -> Result<Found> {
        // First, so that a bad path shows before a long search.
        let writer = self.output.map(|path| RunWriter::create(path, &self.package)).transpose()?;
        self.options.candidates = self.candidates.map(RunInput::into_table).transpose()?;
        let search = Search::new(&self.package, self.queries, &self.options)?;
        let found = match scope {
            Scope::All => search.scan_all()?,
            Scope::Shards(shards) => search.scan(&shards)?,
            Scope::Merge(partial_runs) => search.merge(partial_runs)?,
        };
        if let Some(writer) = writer {
            writer.write(&found.run)?;
        }
        Ok(found)
    }
}

/// What a run is scored against.
pub enum Truth {
    /// A package's folder, or a file of judgments.
    Path(PathBuf),
    /// An opened package's judgments.
    Package(DataReader),
    /// Judgments in memory.
    Qrels(Qrels),
    /// The results of an exact search.
    ExactRun(RunInput),
}

/// One evaluation, from its inputs to its scores.
pub struct EvalJob {
    /// What the run is scored against.
    pub truth: Truth,
    /// The run.
    pub run: RunInput,
    /// The split of the judgments, if there are several.
    pub split: Option<String>,
    /// The measures, and how they are averaged.
    pub options: EvalOptions,
}

impl EvalJob {
    /// Scores the run. The evaluation's warnings include those from reading the files.
    pub fn run(self) -> Result<Evaluation> {
        let split = self.split.as_deref();
        let (qrels, warnings) = match self.truth {
            Truth::ExactRun(exact) => {
                return evaluate_exact(&exact.into_table()?, &self.run.into_table()?, &self.options);
            }
            Truth::Path(path) => read_qrels(path, split)?,
            Truth::Package(package) => (package.qrels(split)?, Vec::new()),
            Truth::Qrels(qrels) => (qrels, Vec::new()),
        };
        let mut evaluation = match self.run {
            RunInput::File(path) => evaluate(&qrels, &read_run(&path)?, &self.options).in_file(&path)?,
            RunInput::Table(table) => evaluate(&qrels, &table, &self.options)?,
        };
        evaluation.warnings.splice(0..0, warnings);
        Ok(evaluation)
    }
}
