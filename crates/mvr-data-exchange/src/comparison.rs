//! `compare` as the command and Python run it: from files or tables.

use std::path::{Path, PathBuf};

use mvr_data::text::quoted;
use mvr_data::{Allow, Error, Result};
use mvr_data_search::Comparer;
use mvr_data_search::{CompareOptions, Comparison};

use crate::evaluation::{Truth, absent_queries};
use crate::runs::RunInput;
use crate::runs::{Origin, doubt_unless_judged};
use crate::{QrelsOptions, RunOptions};
use mvr_data_files::Notes;

/// One comparison, from its inputs to its table.
pub struct CompareJob {
    /// The judgments.
    pub truth: Truth,
    /// The runs, each with its name.
    pub runs: Vec<(String, RunInput)>,
    /// Becomes the options' `exact`.
    pub exact: Option<RunInput>,
    /// The split of the judgments, if there are several.
    pub split: Option<String>,
    /// The roles of the columns of each run that `search` did not write.
    pub run_columns: Option<String>,
    /// How a file of judgments is read.
    pub qrels: QrelsOptions,
    /// The measures and the baseline.
    pub options: CompareOptions,
}

impl CompareJob {
    /// Reads and scores one run at a time.
    pub fn run(mut self) -> Result<Comparison> {
        let notes = Notes::new(std::mem::replace(&mut self.options.allow, Allow::DEFERRED));
        let (qrels, package) = self.truth.into_judgments(self.split.as_deref(), &self.qrels, &notes)?;
        if let Some(package) = &package {
            self.options.absent_queries = absent_queries(package)?;
        }
        let run_options = RunOptions { columns: self.run_columns, split: self.split, ..RunOptions::default() };
        if let Some(exact) = self.exact {
            let exact = exact.read_maybe_searched("the exact run", &run_options, &notes)?;
            if let Some(package) = &package {
                notes.extend(Origin::doubt_unless_of(&exact, package)?.map(|doubt| doubt.in_file("the exact run")));
            }
            self.options.exact = Some(exact);
        }
        let mut comparer = Comparer::new(&qrels, &self.options)?;
        for (name, input) in self.runs {
            let (run, notices) = input.read_named(&name, &run_options, package.as_ref())?;
            notes.extend(notices);
            if package.is_none() {
                notes.extend(doubt_unless_judged(&run, &qrels)?.map(|doubt| doubt.in_file(quoted(&name))));
            }
            comparer.add(&name, &run).map_err(|error| error.within(quoted(&name)))?;
        }
        let mut comparison = comparer.finish()?;
        notes.extend(comparison.warnings);
        comparison.warnings = notes.settle()?;
        Ok(comparison)
    }
}

/// Runs with their names, and the baseline's name.
pub type NamedRuns = (Vec<(String, RunInput)>, Option<String>);

/// Names each file by the shortest end of its path that no other has. A baseline that is not among them goes first.
pub fn names_of_runs(mut paths: Vec<PathBuf>, baseline: Option<PathBuf>) -> Result<NamedRuns> {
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
    if let Some(repeated) = (1..paths.len()).find(|&run| paths[..run].contains(&paths[run])) {
        return Err(Error::invalid("is given twice").in_file(&paths[repeated]));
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
            names_of_runs(paths.iter().map(PathBuf::from).collect(), baseline.map(PathBuf::from)).unwrap();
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
