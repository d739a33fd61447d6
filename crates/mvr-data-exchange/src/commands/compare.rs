//! The `compare` command.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use mvr_data::options::{Argument, Kind};
use mvr_data::text::quoted;
use mvr_data::{Allow, Error, ErrorKind, Labels, Result, request};
use mvr_data_files::{Notes, ReadOptions, Reading};
use mvr_data_search::{CompareOptions, Comparer, Comparison};

use crate::command::{Command, Host};
use crate::comparison_table::TableFormat;
use crate::judgments::{Judgments, absent_queries};
use crate::runs::{RunInput, RunReader, doubt_unless_judged};
use crate::{QrelsOptions, RunOptions};

/// One of the runs that are compared.
pub struct NamedRun {
    /// What the table calls the run. A file without a name is called by the end of its path.
    pub name: Option<String>,
    /// The run.
    pub run: RunInput,
}

impl Argument for NamedRun {
    const KIND: Kind = Kind::NamedRun;

    fn parse_path(path: PathBuf) -> Result<Self> {
        Ok(Self { name: None, run: RunInput::File(path) })
    }
}

request! {
    /// Score several runs in one table, with significance tests.
    pub struct Compare {
        /// The judgments: a package, its address or a qrels file.
        #[option(
            positional,
            value_name = "PKG_OR_QRELS",
            python_help = "A package, a qrels file or {query_id: {object_id: relevance}}."
        )]
        pub judgments: Judgments,
        /// The run files. The table names each by its file name, with folders where those are equal.
        #[option(positional, value_name = "RUN", python_help = "Files, or {name: run}.")]
        pub runs: Vec<NamedRun>,
        /// An exact run. It adds exact-recall@10, which is the share of its top 10 that each run finds, unless
        /// `measures` has another depth.
        #[option(value_name = "RUN")]
        pub exact: Option<RunInput>,
        /// The name or file of the run that the others are tested against. By default, the first.
        #[option(value_name = "RUN")]
        pub baseline: Option<PathBuf>,
        /// The measures, and what counts as a result.
        pub options: CompareOptions,
        /// Score documents in a run of their passages. With '#', the result d7#2 counts as d7, at its best passage's score.
        #[option(value_name = "SEPARATOR")]
        pub passages: Option<String>,
        /// Which split of the judgments to use, such as test. Needed if there are several.
        #[option(value_name = "S")]
        pub split: Option<String>,
        /// What each column of your own runs is, in order: query, object, rank, score, distance, or - to skip it.
        /// After NAME: the roles are for that run alone.
        #[option(value_name = "ROLES", kind = Kind::ColumnRoles)]
        pub run_columns: Option<String>,
        /// How a file of judgments is read.
        pub qrels: QrelsOptions,
        /// How files are read, where their bytes do not say it.
        pub read: ReadOptions,
        /// How the table is written: text, which is the default, csv, markdown or latex.
        #[option(python_help = "text, csv, markdown or latex, to get the table as a string in place of a dictionary.")]
        pub format: Option<TableFormat>,
        /// Print JSON.
        #[option(command_only)]
        pub json: bool,
    }
}

impl Command for Compare {
    const NAME: &str = "compare";
    const EXAMPLES: &[&str] = &[
        "mvrdata compare scifact bm25.trec colbert.trec --split test -m ndcg@10",
        "mvrdata compare scifact exact.parquet plaid.trec lance.trec \\",
        "    --exact exact.parquet --format latex",
    ];
    const PYTHON_POSITIONAL: &[&str] = &["measures"];
    /// The comparison, and its table if a format was asked for.
    type Report = (Comparison, Option<String>);

    /// Reads and scores one run at a time.
    fn run(mut self, _: &Host<'_>) -> Result<Self::Report> {
        if self.json && self.format.is_some() {
            return Err(Error::unused_option("format", "--json is given"));
        }
        let runs;
        (runs, self.options.baseline) = name_runs(self.runs, self.baseline)?;
        let notes = Notes::new(std::mem::replace(&mut self.options.allow, Allow::DEFERRED));
        let reading = Reading::new(&self.read);
        let (qrels, package) = self.judgments.read(self.split.as_deref(), &self.qrels, &reading, &notes)?;
        if let Some(package) = &package {
            self.options.absent_queries = absent_queries(package)?;
        }
        let run_options = RunOptions {
            columns: self.run_columns,
            split: self.split,
            passages: self.passages,
            reading: reading.clone(),
            ..RunOptions::default()
        };
        let reader = RunReader::new(&run_options, runs.len() + usize::from(self.exact.is_some()))?;
        if let Some(exact) = self.exact {
            let (exact, notices) = reader.read_exact(exact, package.as_ref())?;
            notes.extend(notices);
            self.options.exact = Some(exact);
        }
        let mut comparer = Comparer::new(&qrels, &self.options)?;
        let judged: HashSet<_> = qrels.values().flat_map(Labels::keys).collect();
        for (name, input) in runs {
            let (run, notices) = reader.read_named(input, &name, package.as_ref())?;
            notes.extend(notices);
            if package.is_none() {
                let unjudged = doubt_unless_judged(&run, |id| judged.contains(id));
                notes.extend(unjudged.map(|doubt| doubt.in_file(quoted(&name))));
            }
            comparer.add(&name, &run).map_err(|error| error.within(quoted(&name)))?;
        }
        reader.finish()?;
        reading.refuse_if_unused()?;
        let mut comparison = comparer.finish()?;
        notes.extend(comparison.warnings);
        comparison.warnings = notes.settle()?;
        let table = self.format.map(|format| format.write(&comparison));
        Ok((comparison, table))
    }
}

/// Runs with their names, and the baseline's name.
pub type NamedRuns = (Vec<(String, RunInput)>, Option<String>);

/// Takes the names that the user gave the runs, or else names them by their files.
fn name_runs(runs: Vec<NamedRun>, baseline: Option<PathBuf>) -> Result<NamedRuns> {
    let mut named = Vec::new();
    let mut paths = Vec::new();
    for NamedRun { name, run } in runs {
        match (name, run) {
            (Some(name), run) => named.push((name, run)),
            (None, RunInput::File(path)) => paths.push(path),
            (None, _) => {
                return Err(Error::new(ErrorKind::WrongType, "runs that are not files need names: give {name: run}"));
            }
        }
    }
    match (named.is_empty(), paths.is_empty()) {
        (true, _) => name_run_files(paths, baseline),
        (false, true) => Ok((named, baseline.map(|name| name.to_string_lossy().into_owned()))),
        (false, false) => Err(Error::invalid("give a name to every run, or to none")),
    }
}

/// Names each file by the shortest end of its path that no other has. A baseline that is not among them goes first.
pub fn name_run_files(mut paths: Vec<PathBuf>, baseline: Option<PathBuf>) -> Result<NamedRuns> {
    let is_same_file = |left: &Path, right: &Path| {
        left == right || left.canonicalize().is_ok_and(|left| right.canonicalize().is_ok_and(|right| left == right))
    };
    let mut baseline_position = None;
    if let Some(baseline) = baseline {
        let by_name = || (0..paths.len()).find(|&run| !baseline.exists() && shortest_end(&paths, run) == baseline);
        let position = paths.iter().position(|path| is_same_file(path, &baseline)).or_else(by_name);
        if position.is_none() {
            paths.insert(0, baseline);
        }
        baseline_position = Some(position.unwrap_or(0));
    }
    if let Some(repeated) = paths.iter().duplicates().next() {
        return Err(Error::invalid("is given twice").in_file(repeated));
    }
    let names: Vec<_> = (0..paths.len()).map(|run| shortest_end(&paths, run).to_string_lossy().into_owned()).collect();
    let baseline = baseline_position.map(|run| names[run].clone());
    Ok((names.into_iter().zip(paths.into_iter().map(RunInput::File)).collect(), baseline))
}

fn shortest_end(paths: &[PathBuf], run: usize) -> PathBuf {
    let parts: Vec<_> = paths[run].components().collect();
    let mut ends = (0..parts.len()).rev().map(|start| PathBuf::from_iter(&parts[start..]));
    let is_own = |end: &PathBuf| paths.iter().enumerate().all(|(other, path)| other == run || !path.ends_with(end));
    ends.find(is_own).unwrap_or_else(|| paths[run].clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(paths: &[&str], baseline: Option<&str>) -> (Vec<String>, Option<String>) {
        let (runs, baseline) =
            name_run_files(paths.iter().map(PathBuf::from).collect(), baseline.map(PathBuf::from)).unwrap();
        (runs.into_iter().map(|(name, _)| name).collect(), baseline)
    }

    #[test]
    fn a_name_is_the_shortest_end_that_tells_the_runs_apart() {
        let (found, _) =
            names(&["/x/a/run.trec", "/x/b/run.trec", "y/b/run.trec", "/x/a/exact.trec", "run.trec"], None);
        assert_eq!(found, ["a/run.trec", "x/b/run.trec", "y/b/run.trec", "exact.trec", "run.trec"]);
    }

    #[test]
    fn the_baseline_is_a_path_a_name_or_another_run() {
        let runs = ["x/one", "x/two"];
        for baseline in ["x/two", "two"] {
            assert_eq!(names(&runs, Some(baseline)), (vec!["one".into(), "two".into()], Some("two".into())));
        }
        assert_eq!(names(&runs, Some("x/zero")).0, ["zero", "one", "two"]);
    }
}
