//! What validation found.

use std::fmt;

use serde::Serialize;

use crate::error::{RuleCode, Severity};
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
