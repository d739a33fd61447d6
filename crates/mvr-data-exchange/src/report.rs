//! What a finished command has to say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mvr_data::internal::text::{counted, quoted};
use mvr_data::{DataReader, DatasetPackage, Notice, Progress, Result, TableRole};

use crate::notes::Notes;

/// What was written.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The new package, folder or file.
    pub path: PathBuf,
    /// The digest of the package that was written or, for an export or archive, read.
    pub digest: Option<String>,
    /// The rows of each of that package's tables. An export of judgments leaves out a table that is damaged, and the
    /// objects of a package on a server are counted only if it has an index.
    pub rows: BTreeMap<TableRole, usize>,
    /// Its judgments that are kept apart from `ground_truth`.
    pub set_aside: usize,
    /// The largest change to any value, after a conversion to another dtype.
    pub largest_error: Option<f64>,
    /// The notes, and the doubts that were allowed.
    pub warnings: Vec<Notice>,
    /// After a dry run: how each file is read, and its first records. Nothing was written, so `rows` is empty.
    pub preview: Option<String>,
    /// After a push: the address that stands for exactly this package.
    pub address: Option<String>,
    /// After an embedding with reuse: the objects and queries that kept their earlier vectors.
    pub reused: Option<usize>,
}

impl Report {
    /// Describes the package of `reader`, for the output at `path`.
    #[doc(hidden)]
    pub fn of(reader: &DataReader, path: &Path, warnings: Vec<Notice>) -> Result<Self> {
        Self::of_tables(reader, &TableRole::all(), path, warnings)
    }

    /// Counts the rows of `roles` alone.
    pub(crate) fn of_tables(
        reader: &DataReader,
        roles: &[TableRole],
        path: &Path,
        warnings: Vec<Notice>,
    ) -> Result<Self> {
        // The output is published or about to be, so a late cancellation must not turn it into a failure.
        Progress::new().watch(|| {
            let mut rows = BTreeMap::new();
            for &role in roles {
                if let Some(count) = reader.known_row_count(role)? {
                    rows.insert(role, count);
                }
            }
            Ok(Self {
                path: path.into(),
                digest: reader.stored_digest()?,
                rows,
                set_aside: reader.set_aside_count()?,
                largest_error: None,
                warnings,
                preview: None,
                address: None,
                reused: None,
            })
        })
    }

    pub(crate) fn of_dry_run(path: &Path, notes: &Notes) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            digest: None,
            rows: BTreeMap::new(),
            set_aside: 0,
            largest_error: None,
            warnings: notes.settle()?,
            preview: notes.preview(),
            address: None,
            reused: None,
        })
    }

    /// Publishes a new package, unless a doubt stands in the way, and describes it.
    pub(crate) fn publish(package: &DatasetPackage, path: &Path, notes: &Notes) -> Result<Self> {
        let warnings = notes.settle()?;
        package.finish()?;
        Self::of(package.reader()?, path, warnings)
    }
}

/// Calls a temporary `folder` by the `name` that users know, wherever an import's report or error mentions it.
pub fn calling_folder(folder: &Path, name: &str, imported: Result<Report>) -> Result<Report> {
    let folder = folder.display().to_string();
    let rename = |text: &str| text.replace(&folder, name);
    let mut report = imported.map_err(|error| error.reworded(rename))?;
    report.warnings = report.warnings.into_iter().map(|warning| warning.reworded(rename)).collect();
    report.preview = report.preview.as_deref().map(rename);
    Ok(report)
}

/// Counts cases of one kind and keeps a few examples, for a single notice.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) count: usize,
    examples: Vec<String>,
}

impl Tally {
    const EXAMPLES: usize = 5;

    pub(crate) fn add(&mut self, example: &str) {
        self.count += 1;
        if self.examples.len() < Self::EXAMPLES && !self.examples.contains(&quoted(example)) {
            self.examples.push(quoted(example));
        }
    }

    /// Such as `2 objects ("a", "b")`, or `None` if there was no case.
    pub(crate) fn describe(&self, noun: &str) -> Option<String> {
        if self.count == 0 {
            return None;
        }
        let more = if self.examples.len() == Self::EXAMPLES && self.count > Self::EXAMPLES { ", …" } else { "" };
        Some(format!("{} ({}{more})", counted(self.count, noun), self.examples.join(", ")))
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
