//! What reading users' files has to say beside the data: warnings and, in a dry run, the preview.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::path::Path;

use mvr_data::internal::spelling;
use mvr_data::internal::text::printable;

/// The records that a preview shows of each file.
const PREVIEW_RECORDS: usize = 3;

/// Readers and the sinks that they feed write to it in turn, so it is shared and not borrowed mutably.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    warnings: RefCell<Vec<String>>,
    /// Present in a dry run.
    preview: Option<RefCell<String>>,
    /// How many records of the current file the preview shows.
    records_shown: Cell<usize>,
}

impl Notes {
    pub(crate) fn new(is_dry_run: bool) -> Self {
        Self { preview: is_dry_run.then(RefCell::default), ..Self::default() }
    }

    pub(crate) fn warn(&self, warning: String) {
        self.warnings.borrow_mut().push(warning);
    }

    /// Warns that an option was given in vain.
    pub(crate) fn warn_unused(&self, option: &str, reason: impl Display) {
        self.warn(format!("{} has no effect: {reason}", spelling::option(option)));
    }

    /// The warnings so far, each safe to print.
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.warnings.borrow().iter().map(|warning| printable(warning).into_owned()).collect()
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        self.preview.is_some()
    }

    pub(crate) fn preview(&self) -> Option<String> {
        self.preview.as_ref().map(|preview| preview.borrow().clone())
    }

    fn show(&self, line: impl FnOnce() -> String) {
        if let Some(preview) = &self.preview {
            preview.borrow_mut().extend([&printable(&line()), "\n"]);
        }
    }

    /// Starts a file's part of the preview: what it holds, and the form that it was taken for.
    pub(crate) fn show_file(&self, path: &Path, content: impl Display, form: impl Display) {
        self.records_shown.set(0);
        self.show(|| format!("{}: {content}, read as {form}", path.display()));
    }

    /// Says what a part of the current file became, such as which column is the ID.
    pub(crate) fn show_choice(&self, choice: impl FnOnce() -> String) {
        if !self.has_shown_enough() {
            self.show(|| format!("  {}", choice()));
        }
    }

    /// Shows a record as it would be stored, if it is among its file's first.
    pub(crate) fn show_record(&self, record: impl FnOnce() -> String) {
        if self.is_dry_run() && !self.has_shown_enough() {
            self.records_shown.set(self.records_shown.get() + 1);
            self.show(|| format!("    {}", record()));
        }
    }

    /// True in a dry run, once the current file's first records are shown.
    pub(crate) fn has_shown_enough(&self) -> bool {
        self.records_shown.get() >= PREVIEW_RECORDS
    }
}
