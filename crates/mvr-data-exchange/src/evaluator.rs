//! Judgments or an exact run, read once, against which runs are scored.

use std::sync::Mutex;

use mvr_data::error::InFile;
use mvr_data::threads::locked;
use mvr_data::{Allow, DataReader, Notice, Qrels, Result, TableRole};
use mvr_data_files::{Notes, Reading};
use mvr_data_search::{EvalOptions, Evaluation, Run, evaluate_exact};

use crate::judgments::doubt_swapped;
use crate::runs::{self, Origin, RunInput, RunReader};

/// What runs are scored against.
pub(crate) enum Truth {
    /// The judgments as they were read and as they are indexed, and the package that they are from, if any.
    Judged(Qrels, mvr_data_search::Evaluator, Option<DataReader>),
    Exact(Run, EvalOptions),
}

/// Scores runs in any form, with all the checks of `eval`. [`Eval::prepare`](crate::commands::Eval::prepare) makes one.
pub struct Evaluator {
    pub(crate) truth: Truth,
    /// Each run is read by a clone of this reader, which records the roles that the run has used.
    pub(crate) reader: Mutex<RunReader>,
    pub(crate) reading: Reading,
    pub(crate) allow: Allow,
    /// What was noticed in reading the truth. It goes with each run's warnings.
    pub(crate) notices: Vec<Notice>,
}

impl Evaluator {
    fn package(&self) -> Option<&DataReader> {
        if let Truth::Judged(_, _, package) = &self.truth { package.as_ref() } else { None }
    }

    /// Fails if there is a doubt about the truth. It also indexes a local package's IDs, so that no run reads them.
    pub fn settled(self) -> Result<Self> {
        self.allow.settle(self.notices.iter().cloned())?;
        if let Some(package) = self.package().filter(|package| !package.files().reads_are_costly()) {
            // Scoring does not need `base`, so a fault there is no error.
            let _ = package.prepare_lookups(TableRole::base());
        }
        Ok(self)
    }

    /// Whether a small run in memory takes only a moment.
    pub fn is_quick(&self) -> bool {
        matches!(self.truth, Truth::Judged(..))
            && self.package().is_none_or(|package| package.has_quick_lookups(TableRole::base()))
    }

    /// Reads and scores one run.
    pub fn evaluate(&self, run: RunInput) -> Result<Evaluation> {
        let notes = Notes::new(self.allow);
        notes.extend(self.notices.iter().cloned());
        let reader = locked(&self.reader).clone();
        let (path, is_file) = (run.place("the run"), matches!(run, RunInput::File(_)));
        let (run, of_package) = reader.as_scored(reader.read(run, "the run", &notes)?, self.package())?;
        let (mut evaluation, notices) = match &self.truth {
            Truth::Exact(exact, options) => {
                let doubts = [Origin::doubt_unless_comparable(exact, &run), runs::doubt_unless_in_exact(&run, exact)];
                (evaluate_exact(exact, &run, options)?, doubts.into_iter().flatten().collect())
            }
            Truth::Judged(qrels, evaluator, package) => {
                // The errors of scoring say "the run", which is all that a table in memory is called.
                let evaluation = evaluator.evaluate(&run);
                let evaluation = if is_file { evaluation.in_file(&path)? } else { evaluation? };
                let notices = match package {
                    Some(_) => of_package,
                    None => {
                        let unjudged = runs::doubt_unless_judged(&run, |id| evaluator.is_judged(id));
                        Vec::from_iter(unjudged.or_else(|| doubt_swapped(qrels, &run)))
                    }
                };
                (evaluation, notices)
            }
        };
        reader.finish()?;
        self.reading.refuse_if_unused()?;
        notes.extend(notices.into_iter().map(|notice| notice.in_file(&path)).chain(evaluation.warnings));
        evaluation.warnings = notes.settle()?;
        Ok(evaluation)
    }
}
