//! The `index` command.

use std::path::Path;

use mvr_data::{DataReader, Progress, Result, add_index, add_index_with_vectors};
use mvr_data_search::{measure_recall, note_on_weak_index};

use crate::Report;

/// Verifies a local package, stores where each ID and packed payload is, and seals it again under a new digest.
///
/// With an index, a lookup reads no other ID, and from a server it fetches a single batch. If the call is killed, the
/// package is as it was, or the same call finishes it.
pub fn index(package: impl AsRef<Path>) -> Result<Report> {
    let root = package.as_ref();
    let warnings = add_index(root)?;
    Report::of(&DataReader::open(root)?, root, warnings)
}

/// Does what [`index`] does, and adds an index of an Embedded package's vectors, through which a search can keep a
/// [`recall`](mvr_data_search::SearchOptions::recall).
pub fn index_vectors(package: impl AsRef<Path>) -> Result<Report> {
    let root = package.as_ref();
    let mut warnings = add_index_with_vectors(root, measure_recall)?;
    let indexed = DataReader::open(root)?;
    // The index is published, so a late cancellation must not turn that into a failure.
    warnings.extend(Progress::new().watch(|| note_on_weak_index(&indexed))?);
    Report::of(&indexed, root, warnings)
}
