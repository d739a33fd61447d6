//! What a job that wrote something has to say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::{Notice, Result};
use crate::format::TableRole;
use crate::progress::Progress;
use crate::read::DataReader;

/// What a job wrote. `Details` holds what only that job has to say.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report<Details = ()> {
    /// The new package, folder or file.
    #[serde(skip)]
    pub path: PathBuf,
    /// The digest of the package that was written or, for an export or archive, read.
    pub digest: Option<String>,
    /// The rows of each of that package's tables. An export of judgments leaves out a table that is damaged, and the
    /// objects of a package on a server are counted only if it has an index.
    pub rows: BTreeMap<TableRole, usize>,
    /// The number of the package's judgments that are kept apart from `ground_truth`.
    pub set_aside: usize,
    /// The notes, and the doubts that were allowed.
    #[serde(skip)]
    pub warnings: Vec<Notice>,
    /// What only this job has to say.
    #[serde(flatten)]
    pub details: Details,
}

impl Report {
    /// Describes the package of `reader`, for the output at `path`.
    pub fn of(reader: &DataReader, path: &Path, warnings: Vec<Notice>) -> Result<Self> {
        Self::of_tables(reader, &TableRole::all(), path, warnings)
    }

    /// Describes the package of `reader` with the rows of `roles` alone, for the output at `path`.
    pub fn of_tables(reader: &DataReader, roles: &[TableRole], path: &Path, warnings: Vec<Notice>) -> Result<Self> {
        // The output is published or about to be, so a late cancellation must not turn it into a failure.
        Progress::new().watch(|| {
            let mut rows = BTreeMap::new();
            for &role in roles {
                rows.extend(reader.known_row_count(role)?.map(|count| (role, count)));
            }
            let digest = reader.stored_digest()?;
            Ok(Self { path: path.into(), digest, rows, set_aside: reader.set_aside_count()?, warnings, details: () })
        })
    }

    /// Adds what only one job has to say.
    pub fn with<Details>(self, details: Details) -> Report<Details> {
        let Self { path, digest, rows, set_aside, warnings, .. } = self;
        Report { path, digest, rows, set_aside, warnings, details }
    }
}
