//! The report of an import.

use std::path::Path;

use mvr_data::{DatasetPackage, Report, Result};
use mvr_data_files::Notes;

use crate::publish::publish;

/// What an import wrote, or would write.
pub type ImportReport = Report<Imported>;

/// The details of an import's report.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// After a dry run: how each file is read, and its first records. Nothing was written, so the report has no rows.
    pub preview: Option<String>,
}

/// Publishes the package, unless this is a dry run, and makes the report.
pub(super) fn finish_import(package: Option<&DatasetPackage>, out: &Path, notes: &Notes) -> Result<ImportReport> {
    let report = match package {
        Some(package) => publish(package, out, notes)?,
        None => {
            let mut nothing_written = Report::default();
            nothing_written.path = out.into();
            nothing_written.warnings = notes.settle()?;
            nothing_written
        }
    };
    Ok(report.with(Imported { preview: notes.preview() }))
}

/// Replaces a temporary `folder` by the `name` that users know, wherever an import's report or error mentions it.
pub(super) fn with_folder_renamed(imported: Result<ImportReport>, folder: &Path, name: &str) -> Result<ImportReport> {
    let folder = folder.display().to_string();
    let rename = |text: &str| text.replace(&folder, name);
    let mut report = imported.map_err(|error| error.reworded(rename))?;
    report.warnings = report.warnings.into_iter().map(|warning| warning.reworded(rename)).collect();
    report.details.preview = report.details.preview.as_deref().map(rename);
    Ok(report)
}
