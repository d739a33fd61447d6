//! How a job that writes a package ends.

use std::path::Path;

use mvr_data::{DatasetPackage, Report, Result};
use mvr_data_files::Notes;

/// Publishes a new package, unless a doubt stands in the way, and describes it.
pub(crate) fn publish(package: &DatasetPackage, path: &Path, notes: &Notes) -> Result<Report> {
    let warnings = notes.settle()?;
    package.finish()?;
    Report::of(package.reader()?, path, warnings)
}
