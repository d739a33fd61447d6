//! Judgments that occur more than once.

use std::path::Path;

use mvr_data::format::rows::Judgment;
use mvr_data::index::KeyIndex;
use mvr_data::text::{counted, quoted};
use mvr_data::{Error, Note, Result, RuleCode};
use mvr_data_files::Notes;
use mvr_data_files::record::{Origins, Place};

/// The judgments so far, each with its label and its place.
#[derive(Default)]
pub(crate) struct Distinct {
    keys: KeyIndex,
    labels: Vec<i16>,
    origins: Origins,
    repeats: u64,
    first_repeat: String,
}

impl Distinct {
    /// False for an exact repeat, and an error for one with another label.
    pub(crate) fn is_new(&mut self, path: &Path, place: Place, judgment: &Judgment<'_>) -> Result<bool> {
        let Some(earlier) = self.keys.insert(&judgment.key())? else {
            self.labels.push(judgment.relevance);
            self.origins.push(path, place);
            return Ok(true);
        };
        if self.labels[earlier] != judgment.relevance {
            let message = format!(
                "object {} has the label {} for query {}, and {} in {}",
                quoted(judgment.object_id),
                judgment.relevance,
                quoted(judgment.query_id),
                self.labels[earlier],
                self.origins.describe(earlier)
            );
            return Err(Error::refused(RuleCode::JudgmentDuplicate, message));
        }
        if self.repeats == 0 {
            self.first_repeat = format!("{}, {place}", path.display());
        }
        self.repeats += 1;
        Ok(false)
    }

    pub(crate) fn report_repeats(&self, notes: &Notes) {
        if self.repeats > 0 {
            let repeats = counted(self.repeats, "repeated judgment");
            notes.add(
                Note::RowsRepeated,
                format!("{repeats} kept only once; the first repeat is in {}", self.first_repeat),
            );
        }
    }
}
