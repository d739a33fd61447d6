//! The `index` command.

use std::path::Path;

use mvr_data::{DataReader, Result, add_index};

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
