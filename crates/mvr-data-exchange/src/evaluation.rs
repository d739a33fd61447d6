//! `eval` as the command and Python run it: from files or tables.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use mvr_data::error::InFile;
use mvr_data::format::rows::judgments;
use mvr_data::{Allow, DataReader, Error, PackageSource, Qrels, Result, TableRole};
use mvr_data_search::{EvalOptions, Evaluation, evaluate, evaluate_exact};

use crate::qrels::{self, QrelsOptions, is_package};
use crate::runs::{self, Origin, RunInput, RunOptions};
use mvr_data_files::Notes;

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
    /// Scores the run. The doubts and warnings include those from reading the files.
    pub fn run(mut self) -> Result<Evaluation> {
        let notes = Notes::new(std::mem::replace(&mut self.options.allow, Allow::DEFERRED));
        let mut evaluation = self.score(&notes)?;
        notes.extend(evaluation.warnings);
        evaluation.warnings = notes.settle()?;
        Ok(evaluation)
    }

    fn score(mut self, notes: &Notes) -> Result<Evaluation> {
        let run_options = RunOptions { columns: self.run_columns, split: self.split.clone(), ..RunOptions::default() };
        let is_run_a_file = matches!(self.run, RunInput::File(_));
        let read_run = || -> Result<_> {
            let (source, path) = self.run.open("the run")?;
            Ok((runs::read(source, &path, &run_options, notes)?, path))
        };
        let (qrels, package) = match self.truth {
            Truth::ExactRun(exact) => {
                self.qrels.refuse_if_set()?;
                let exact = exact.read_maybe_searched("the exact run", &run_options, notes)?;
                let (run, path) = read_run()?;
                let doubts =
                    [Origin::doubt_unless_comparable(&exact, &run), runs::doubt_unless_in_exact(&run, &exact)?];
                notes.extend(doubts.into_iter().flatten().map(|doubt| doubt.in_file(&path)));
                return evaluate_exact(&exact, &run, &self.options);
            }
            judged => judged.into_judgments(self.split.as_deref(), &self.qrels, notes)?,
        };
        let (run, path) = read_run()?;
        if let Some(package) = &package {
            self.options.absent_queries = absent_queries(package)?;
        }
        let evaluation = evaluate(&qrels, &run, &self.options);
        // A table's own errors say "the run" already.
        let evaluation = if is_run_a_file { evaluation.in_file(&path)? } else { evaluation? };
        if let Some(package) = &package {
            let notices = runs::check_against_package(&run, package)?;
            notes.extend(notices.into_iter().map(|notice| notice.in_file(&path)));
        } else {
            notes.extend(runs::doubt_unless_judged(&run, &qrels)?.map(|doubt| doubt.in_file(&path)));
        }
        Ok(evaluation)
    }
}

impl Truth {
    /// The judgments at a location. An address is a package's, while a local path may also be a file of judgments.
    pub fn at(location: mvr_data_remote::Location) -> Result<Self> {
        let path = location.as_path();
        if mvr_data::storage::split_scheme(path).is_some() {
            location.to_reader().map(Self::Package)
        } else {
            Ok(Self::Path(path.into()))
        }
    }

    /// One split's judgments, and the package that they are from, if any.
    pub(crate) fn into_judgments(
        self,
        split: Option<&str>,
        options: &QrelsOptions,
        notes: &Notes,
    ) -> Result<(Qrels, Option<DataReader>)> {
        let package = match self {
            Self::Path(path) if !is_package(&path) => {
                return Ok((qrels::read_files(&path, split, options, notes)?, None));
            }
            Self::Qrels(qrels) => return options.refuse_if_set().map(|()| (qrels, None)),
            Self::ExactRun(_) => return Err(Error::invalid("an exact run holds no judgments")),
            Self::Path(path) => path.to_reader()?,
            Self::Package(package) => package.to_reader()?,
        };
        Ok((qrels::read_package(&package, split, options, notes)?, Some(package)))
    }
}

/// The judged queries that a package lacks, though it has others. No search of it can answer them.
pub fn absent_queries(package: &DataReader) -> Result<BTreeSet<String>> {
    // Only a query whose judgments are all set aside can be absent, so the table of queries is rarely read.
    let mut absent = BTreeSet::new();
    for batch in package.scan_set_aside()? {
        absent.extend(judgments(&batch?).map(|judgment| judgment.query_id.to_owned()));
    }
    if absent.is_empty() || package.table_info(TableRole::query()).shards.is_empty() {
        return Ok(BTreeSet::new());
    }
    for batch in package.get_batched_scanner(TableRole::ground_truth())? {
        for judgment in judgments(&batch?) {
            absent.remove(judgment.query_id);
        }
    }
    if !absent.is_empty() {
        let unsure = absent.clone();
        let unsure: HashSet<_> = unsure.iter().map(String::as_str).collect();
        package.verified()?.0.visit_present_ids(TableRole::query(), &unsure, |id| {
            absent.remove(id);
        })?;
    }
    Ok(absent)
}
