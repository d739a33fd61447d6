//! The hidden folder in which sealed parts wait for their commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::format::names::is_relative;
use crate::storage::{PackageFiles, absolute_output, sibling_name, writes};
use crate::text::quoted;

/// The folder of parts for the package at `root`, which must not exist.
pub(super) fn parts_folder(root: &Path) -> Result<PathBuf> {
    let absolute = absolute_output(root)?;
    if absolute.symlink_metadata().is_ok() {
        return Err(writes::already_exists(root));
    }
    Ok(absolute.with_file_name(sibling_name(&absolute, "parts")))
}

pub(super) fn checked_name(name: &str) -> Result<&str> {
    if !is_relative(name) || name.contains('/') || name.starts_with('.') {
        return Err(Error::invalid(format!("{} cannot name a part; use a plain file name", quoted(name))));
    }
    Ok(name)
}

/// The names in the folder of parts. There are none if no part was ever started.
pub(super) fn names_in(folder: &Path) -> Result<BTreeSet<String>> {
    let entries = match PackageFiles::local(folder) {
        Ok(files) => files.list(Path::new(""))?,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(error),
    };
    Ok(entries.iter().map(|entry| entry.name.to_string_lossy().into_owned()).collect())
}
