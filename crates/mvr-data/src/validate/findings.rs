//! Broken rules, grouped as they are found, and the report that they become.

use std::fmt;

use serde::Serialize;

use crate::error::{Doubt, Error, Notice, Result, RuleCode, Severity};
use crate::storage::PackageFiles;
use crate::text::printable;

/// The verdict on a package.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ValidationReport {
    /// Whether no issue is an error.
    pub valid: bool,
    /// The errors, then the warnings.
    pub issues: Vec<Issue>,
}

/// Every case of one broken rule in one table or part of a package.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Issue {
    /// Whether it makes the package invalid.
    pub severity: Severity,
    /// The rule.
    pub code: RuleCode,
    /// The file of the first case, relative to the root.
    pub path: String,
    /// The number of cases.
    pub count: u64,
    /// The first few cases.
    pub message: String,
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, "{severity} [{}] {}: {}", self.code, printable(&self.path), printable(&self.message))
    }
}

const EXAMPLES: usize = 3;

/// The broken rules so far, with a few examples of each. Its size does not grow with the number of faults.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    groups: Vec<Group>,
    /// The file that the next faults are in.
    current_path: String,
}

#[derive(Debug)]
struct Group {
    code: RuleCode,
    path: String,
    count: u64,
    /// The cases that `examples` cover.
    described: u64,
    examples: Vec<String>,
}

/// The table or other top-level folder that a path lies in.
fn top_folder(path: &str) -> &str {
    path.split('/').next().unwrap_or_default()
}

impl Findings {
    pub(crate) fn set_path(&mut self, path: &str) {
        path.clone_into(&mut self.current_path);
    }

    pub(crate) fn add(&mut self, code: RuleCode, describe: impl FnOnce() -> String) {
        self.add_many(code, 1, describe);
    }

    /// Counts several cases that one description covers.
    pub(crate) fn add_many(&mut self, code: RuleCode, count: u64, describe: impl FnOnce() -> String) {
        let same = |group: &Group| {
            group.code == code && (is_about_files(code) || top_folder(&group.path) == top_folder(&self.current_path))
        };
        let index = match self.groups.iter().position(same) {
            Some(index) => index,
            None => {
                let path = self.current_path.clone();
                self.groups.push(Group { code, path, count: 0, described: 0, examples: Vec::new() });
                self.groups.len() - 1
            }
        };
        let group = &mut self.groups[index];
        group.count += count;
        if group.examples.len() < EXAMPLES {
            group.described += count;
            let elsewhere =
                if group.path == self.current_path { String::new() } else { format!("{}: ", self.current_path) };
            group.examples.push(elsewhere + &describe());
        }
    }

    /// Records an error that is about a rule. Any other, such as a failed read, is passed on.
    pub(crate) fn add_error(&mut self, files: &PackageFiles, error: Error) -> Result<()> {
        let Some(code) = error.code() else { return Err(error) };
        self.set_path(files.path_in(&error));
        self.add(code, || match error.line() {
            Some(line) => format!("line {line} {}", error.message()),
            None => error.message().to_owned(),
        });
        Ok(())
    }

    /// Returns the value, or records a broken rule and returns `None`. Any other error is passed on.
    pub(crate) fn recover<T>(&mut self, files: &PackageFiles, result: Result<T>) -> Result<Option<T>> {
        result.map(Some).or_else(|error| self.add_error(files, error).map(|()| None))
    }

    /// Drops the cases of a rule in one table.
    pub(super) fn forget(&mut self, code: RuleCode, folder: &str) {
        self.groups.retain(|group| group.code != code || top_folder(&group.path) != folder);
    }

    pub(super) fn has_errors(&self) -> bool {
        self.groups.iter().any(|group| group.code.severity() == Severity::Error)
    }

    /// For a writer: the first broken rule as its refusal.
    pub(crate) fn refuse_errors(&self) -> Result<()> {
        match self.groups.iter().find(|group| group.code.severity() == Severity::Error) {
            Some(group) => Err(Error::refused(group.code, group.message())),
            None => Ok(()),
        }
    }

    /// For a writer: a doubt if any vector is all zeros.
    pub(crate) fn zero_vectors(&self) -> Option<Notice> {
        let group = self.groups.iter().find(|group| group.code == RuleCode::VectorsZero)?;
        Some(Notice::new(Doubt::VectorsZero, format!("{}; leave it out, or give a mask or lengths", group.message())))
    }

    pub(crate) fn into_report(self) -> ValidationReport {
        let issue = |group: Group| {
            let code = group.code;
            let message = group.message();
            Issue { severity: code.severity(), code, path: group.path, count: group.count, message }
        };
        let mut issues: Vec<_> = self.groups.into_iter().map(issue).collect();
        issues.sort_by_key(|issue| issue.severity);
        ValidationReport { valid: issues.iter().all(|issue| issue.severity == Severity::Warning), issues }
    }
}

/// Whether a rule can be broken in any folder, so that one group holds all its cases.
fn is_about_files(code: RuleCode) -> bool {
    matches!(code, RuleCode::ChecksumMismatch | RuleCode::FileName | RuleCode::LinkIgnored)
}

impl Group {
    fn message(&self) -> String {
        let more = match self.count - self.described {
            0 => String::new(),
            more => format!("; and {more} more"),
        };
        let advice = match self.code {
            RuleCode::VectorsZero => "; that is usually padding, which changes MaxSim scores",
            _ => "",
        };
        format!("{}{more}{advice}", self.examples.join("; "))
    }
}
