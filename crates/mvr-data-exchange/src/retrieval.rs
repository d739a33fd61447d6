//! `search` and `eval` as the command and Python run them: from files or tables, to a file or a table.

use std::path::PathBuf;

use mvr_data::internal::errors::InFile;
use mvr_data::internal::text::quoted;
use mvr_data::{DataReader, Error, Matrix, PackageSource, Qrels, Result, Table};
use mvr_data_search::internal::{DeviceMaxSim, Search};
use mvr_data_search::{EvalOptions, Evaluation, Found, SearchOptions, evaluate, evaluate_exact};

use crate::notes::Notes;
use crate::qrels::is_package;
use crate::runs::Origin;
use crate::source::Source;
use crate::source::columnar::Columnar;
use crate::{QrelsOptions, RunOptions, RunWriter, read_qrels_with, runs};

/// A run, as a front end was given it.
pub enum RunInput {
    /// A file in any of the forms that [`read_run`](crate::read_run) takes.
    File(PathBuf),
    /// A table with the usual columns.
    Table(Table),
}

impl RunInput {
    /// The run, and what messages call it. A table in memory is called `name`.
    pub(crate) fn open(self, name: &str) -> Result<(Source<'static>, PathBuf)> {
        match self {
            Self::File(path) => Ok((Source::open(&path)?, path)),
            Self::Table(table) => Ok((Source::Columnar(Columnar::from_table(table, name)), name.into())),
        }
    }

    /// Reads a run in any form, and returns warnings too.
    pub fn read(self) -> Result<(Table, Vec<String>)> {
        let notes = Notes::default();
        let (source, path) = self.open("the run")?;
        Ok((runs::read(source, &path, &RunOptions::default(), &notes)?, notes.warnings()))
    }

    /// Reads a run that is to be shown beside a package. Also returns warnings.
    pub fn read_for(self, package: &DataReader, name: &str, options: &RunOptions) -> Result<(Table, Vec<String>)> {
        let notes = Notes::default();
        let run = read_maybe_searched(self, name, options, &notes)?;
        warn_of_named_run(&run, package, name, &notes)?;
        Ok((run, notes.warnings()))
    }

    /// Reads the candidates of a search, and returns warnings too. `columns` are the roles of its columns.
    pub fn read_candidates(self, columns: Option<String>) -> Result<(Table, Vec<String>)> {
        let notes = Notes::default();
        let (source, path) = self.open("the run of candidates")?;
        let run = runs::read(source, &path, &RunOptions { columns, split: None, is_unordered: true }, &notes)?;
        Ok((run, notes.warnings()))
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
    /// The roles of the candidates' columns.
    pub run_columns: Option<String>,
    /// What is searched for.
    pub options: SearchOptions,
    /// The name of the device to filter on.
    pub device: Option<&'a str>,
    /// Computes on any device but `cpu`.
    pub device_maxsim: DeviceMaxSim<'a>,
    /// The new run file, if one is wanted.
    pub output: Option<PathBuf>,
}

impl SearchJob<'_> {
    /// Searches, and publishes the output.
    pub fn run(mut self, scope: Scope<'_>) -> Result<Found> {
        // First, so that a bad path shows before a long search.
        let writer = self.output.map(|path| RunWriter::create(path, &self.package)).transpose()?;
        let notes = Notes::default();
        if let Some(candidates) = self.candidates {
            let (run, warnings) = candidates.read_candidates(self.run_columns)?;
            warn_of_other_collection(&run, &self.package, "the run of candidates", &notes)?;
            self.options.candidates = Some(run);
            warnings.into_iter().for_each(|warning| notes.warn(warning));
        } else if self.run_columns.is_some() {
            notes.warn_unused("run-columns", "no candidates are given");
        }
        if self.options.skip_unknown && self.options.candidates.is_none() {
            notes.warn_unused("skip-unknown", "no candidates are given");
        }
        let is_exact_run =
            self.options.candidates.is_none() && self.queries.is_none() && !matches!(scope, Scope::Shards(_));
        let mut search = Search::new(&self.package, self.queries, &self.options)?;
        // Whoever only merges need not have the device.
        if let Some(device) = self.device
            && search.takes_device(device)
            && !matches!(scope, Scope::Merge(_))
        {
            search.open_device(device, self.device_maxsim)?;
        }
        if let Some(writer) = &writer {
            writer.check_queries(&search.query_ids())?;
        }
        let mut found = match scope {
            Scope::All => search.scan_all()?,
            Scope::Shards(shards) => search.scan(&shards)?,
            Scope::Merge(partial_runs) => search.merge(partial_runs)?,
        };
        if is_exact_run
            && let Some(origin) = Origin::of_search(&self.package, &self.options, search.metric(), &found.run)?
        {
            found.run = origin.record_in(found.run)?;
        }
        if let Some(writer) = writer {
            writer.write_or_rescue(&found.run)?;
        }
        found.warnings.splice(0..0, notes.warnings());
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
    /// The roles of the run's columns. They are the exact run's too, unless `search` wrote that.
    pub run_columns: Option<String>,
    /// How a file of judgments is read.
    pub qrels: QrelsOptions,
    /// The measures, and how they are averaged.
    pub options: EvalOptions,
}

impl EvalJob {
    /// Scores the run. The evaluation's warnings include those from reading the files.
    pub fn run(self) -> Result<Evaluation> {
        let notes = Notes::default();
        let mut evaluation = self.score(&notes)?;
        evaluation.warnings.splice(0..0, notes.warnings());
        Ok(evaluation)
    }

    fn score(self, notes: &Notes) -> Result<Evaluation> {
        let split = self.split.as_deref();
        let run_options = RunOptions { columns: self.run_columns, split: self.split.clone(), is_unordered: false };
        let is_run_a_file = matches!(self.run, RunInput::File(_));
        let read_run = || -> Result<(Table, PathBuf)> {
            let (source, path) = self.run.open("the run")?;
            Ok((runs::read(source, &path, &run_options, notes)?, path))
        };
        let (qrels, package) = match self.truth {
            Truth::ExactRun(exact) => {
                self.qrels.warn_unused(notes);
                let exact = read_maybe_searched(exact, "the exact run", &run_options, notes)?;
                return evaluate_exact(&exact, &read_run()?.0, &self.options);
            }
            judged => judged.into_judgments(split, &self.qrels, notes)?,
        };
        let (run, path) = read_run()?;
        let evaluation = evaluate(&qrels, &run, &self.options);
        // A table's own errors say "the run" already.
        let evaluation = if is_run_a_file { evaluation.in_file(&path)? } else { evaluation? };
        if let Some(package) = package {
            warn_of_other_collection(&run, &package, &path.to_string_lossy(), notes)?;
            runs::warn_of_absent_objects(&run, &package, notes)?;
        }
        Ok(evaluation)
    }
}

/// Reads a run whose columns `run_options` describes, unless `search` wrote it.
pub(crate) fn read_maybe_searched(run: RunInput, name: &str, run_options: &RunOptions, notes: &Notes) -> Result<Table> {
    let (source, path) = run.open(name)?;
    let options = if runs::is_search_result(&source) { &RunOptions::default() } else { run_options };
    runs::read(source, &path, options, notes)
}

/// Warns if a run, which is one of several, does not seem to be of this package.
pub(crate) fn warn_of_named_run(run: &Table, package: &DataReader, name: &str, notes: &Notes) -> Result<()> {
    warn_of_other_collection(run, package, &quoted(name), notes)?;
    let of_this_run = Notes::default();
    runs::warn_of_absent_objects(run, package, &of_this_run)?;
    of_this_run.warnings().iter().for_each(|warning| notes.warn(format!("{}: {warning}", quoted(name))));
    Ok(())
}

fn warn_of_other_collection(run: &Table, package: &DataReader, name: &str, notes: &Notes) -> Result<()> {
    if let Some(origin) = Origin::of_run(run) {
        origin.warn_unless_related(package, name)?.into_iter().for_each(|warning| notes.warn(warning));
    }
    Ok(())
}

impl Truth {
    /// One split's judgments, and the package that they are from, if any.
    pub(crate) fn into_judgments(
        self,
        split: Option<&str>,
        options: &QrelsOptions,
        notes: &Notes,
    ) -> Result<(Qrels, Option<DataReader>)> {
        let package = match self {
            Self::Path(path) if !is_package(&path) => {
                let (qrels, warnings) = read_qrels_with(path, split, options)?;
                warnings.into_iter().for_each(|warning| notes.warn(warning));
                return Ok((qrels, None));
            }
            Self::Qrels(qrels) => {
                options.warn_unused(notes);
                return Ok((qrels, None));
            }
            Self::ExactRun(_) => return Err(Error::invalid("an exact run holds no judgments")),
            Self::Path(path) => path.to_reader()?,
            Self::Package(package) => package.to_reader()?,
        };
        options.warn_unused(notes);
        Ok((package.qrels(split)?, Some(package)))
    }
}
