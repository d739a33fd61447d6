//! Collects a job's notes and doubts and, in a dry run, its preview.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::path::Path;

use mvr_data::text::{counted, printable, quoted};
use mvr_data::{Allow, Notice, NoticeCode, Result};

/// The records that a preview shows of each file.
const PREVIEW_RECORDS: usize = 3;
/// How often a job checks for doubts. It reads on until then, so that a short job reports all of them at once.
const RECORDS_BETWEEN_CHECKS: usize = 10_000;

/// A job's notes and doubts and, in a dry run, its preview.
///
/// Readers and the sinks that they feed add to it in turn, so its methods take `&self`.
#[derive(Debug, Default)]
pub struct Notes {
    allow: Allow,
    notices: RefCell<Vec<Notice>>,
    /// Present in a dry run.
    preview: Option<RefCell<String>>,
    /// How many records of the current file the preview shows.
    records_shown: Cell<usize>,
}

impl Notes {
    /// Empty notes for a job that goes on despite the doubts in `allow`.
    pub fn new(allow: Allow) -> Self {
        Self { allow, ..Self::default() }
    }

    /// Collects a preview too, if this is a dry run.
    pub fn with_preview(self, is_dry_run: bool) -> Self {
        Self { preview: is_dry_run.then(RefCell::default), ..self }
    }

    /// Adds a notice.
    pub fn add(&self, code: impl Into<NoticeCode>, message: impl Display) {
        self.extend([Notice::new(code, message)]);
    }

    /// Adds a notice about the file or folder at `path`.
    pub fn add_in(&self, path: impl AsRef<Path>, code: impl Into<NoticeCode>, message: impl Display) {
        self.extend([Notice::new(code, message).in_file(path)]);
    }

    /// Adds notices. One that was added before is not repeated.
    pub fn extend(&self, notices: impl IntoIterator<Item = Notice>) {
        for notice in notices {
            if !self.notices.borrow().contains(&notice) {
                self.notices.borrow_mut().push(notice);
            }
        }
    }

    /// The notices so far, for a caller that settles them together with its own.
    pub fn into_notices(self) -> Vec<Notice> {
        self.notices.into_inner()
    }

    /// Fails with every doubt so far that is not allowed. If there is none, it returns the warnings.
    pub fn settle(&self) -> Result<Vec<Notice>> {
        self.allow.settle(self.notices.borrow().iter().cloned())
    }

    /// Adds `doubts` and, if there are any, settles at once: their cause would lead to errors that do not name it.
    pub fn stop_for(&self, doubts: Vec<Notice>) -> Result<()> {
        if doubts.is_empty() {
            return Ok(());
        }
        self.extend(doubts);
        self.settle().map(drop)
    }

    /// Stops a long job that has a doubt. `pending` gives the notices that are still being counted after `records`.
    pub fn settle_now_and_then(&self, records: usize, pending: impl FnOnce() -> Vec<Notice>) -> Result<()> {
        if records.is_multiple_of(RECORDS_BETWEEN_CHECKS) {
            self.allow.settle(self.notices.borrow().iter().cloned().chain(pending()))?;
        }
        Ok(())
    }

    /// Whether a preview is being collected.
    pub fn is_dry_run(&self) -> bool {
        self.preview.is_some()
    }

    /// The preview so far, in a dry run.
    pub fn preview(&self) -> Option<String> {
        self.preview.as_ref().map(|preview| preview.borrow().clone())
    }

    fn show(&self, line: impl FnOnce() -> String) {
        if let Some(preview) = &self.preview {
            preview.borrow_mut().extend([&printable(&line()), "\n"]);
        }
    }

    /// Starts a file's section of the preview, with what it holds and the format that it is read as.
    pub fn show_file(&self, path: &Path, content: impl Display, form: impl Display) {
        self.records_shown.set(0);
        self.show(|| format!("{}: {content}, read as {form}", path.display()));
    }

    /// Shows how the current file is interpreted, such as which column is the ID.
    pub fn show_choice(&self, choice: impl FnOnce() -> String) {
        if !self.has_shown_enough() {
            self.show(|| format!("  {}", choice()));
        }
    }

    /// Shows a record as it would be stored, if it is among its file's first.
    pub fn show_record(&self, record: impl FnOnce() -> String) {
        if self.is_dry_run() && !self.has_shown_enough() {
            self.records_shown.set(self.records_shown.get() + 1);
            self.show(|| format!("    {}", record()));
        }
    }

    /// True in a dry run, once the current file's first records are shown.
    pub fn has_shown_enough(&self) -> bool {
        self.records_shown.get() >= PREVIEW_RECORDS
    }
}

/// Counts cases of one kind and keeps a few examples, for a single notice.
#[derive(Debug, Default)]
pub struct Tally {
    /// The number of cases.
    pub count: usize,
    examples: Vec<String>,
}

impl Tally {
    const EXAMPLES: usize = 5;

    /// Counts a case.
    pub fn add(&mut self, example: &str) {
        self.count += 1;
        if self.examples.len() < Self::EXAMPLES && !self.examples.contains(&quoted(example)) {
            self.examples.push(quoted(example));
        }
    }

    /// Counts the cases of `later` too.
    pub fn extend(&mut self, later: Self) {
        self.count += later.count;
        for example in later.examples {
            if self.examples.len() < Self::EXAMPLES && !self.examples.contains(&example) {
                self.examples.push(example);
            }
        }
    }

    /// The count and the examples, as in `2 objects ("a", "b")`, or `None` if there was no case.
    pub fn describe(&self, noun: &str) -> Option<String> {
        if self.count == 0 {
            return None;
        }
        let more = if self.examples.len() == Self::EXAMPLES && self.count > Self::EXAMPLES { ", …" } else { "" };
        Some(format!("{} ({}{more})", counted(self.count, noun), self.examples.join(", ")))
    }
}

impl<S: AsRef<str>> FromIterator<S> for Tally {
    fn from_iter<I: IntoIterator<Item = S>>(cases: I) -> Self {
        let mut tally = Self::default();
        cases.into_iter().for_each(|case| tally.add(case.as_ref()));
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tally_counts_all_cases_and_shows_five_distinct_ones() {
        let mut tally = Tally::default();
        assert_eq!(tally.describe("row"), None);
        for example in ["a", "a", "b"] {
            tally.add(example);
        }
        assert_eq!(tally.describe("row").unwrap(), r#"3 rows ("a", "b")"#);
        for example in ["c", "d", "e", "f"] {
            tally.add(example);
        }
        assert_eq!(tally.describe("row").unwrap(), r#"7 rows ("a", "b", "c", "d", "e", …)"#);
    }
}
