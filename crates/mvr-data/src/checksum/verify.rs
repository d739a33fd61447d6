//! Compares a package's files with what was sealed.

use super::{HashedFiles, Tree, stored_digest};
use crate::error::{Error, Result, RuleCode};
use crate::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST};
use crate::spelling;
use crate::storage::PackageFiles;

/// The files that one message names.
const NAMED_FILES: usize = 10;

pub(crate) fn unsealed(files: &PackageFiles) -> Error {
    let refresh = spelling::either("`mvrdata checksum --refresh`", "Checksum.refresh()");
    let message = format!("is absent, and so is checksums.sha256; {refresh} seals the files as they are");
    Error::broken(RuleCode::ChecksumMissing, message).in_file(files.full_name(PACKAGE_DIGEST))
}

/// Hashes every file, and returns the package digest if all are as they were sealed.
pub(crate) fn verify(files: &PackageFiles) -> Result<Digest> {
    verify_knowing(files, |_| None)
}

/// [`verify`] for a caller that has already hashed some of the files.
pub(crate) fn verify_knowing(files: &PackageFiles, known: impl Fn(&str) -> Option<Digest>) -> Result<Digest> {
    let stored = stored_digest(files)?;
    let paths = Tree::covered_files(files)?;
    if stored.is_none() && !paths.iter().any(|path| &**path == FILE_LIST) {
        return Err(unsealed(files));
    }
    let hashed = HashedFiles::new(files, &paths, known)?;
    let mismatches = hashed.mismatches(files, stored)?;
    if mismatches.is_empty() {
        return Ok(hashed.package_digest());
    }
    let describe = |error: &Error| format!("{} {}", files.path_in(error), error.message());
    let mut causes: Vec<_> = mismatches.iter().take(NAMED_FILES).map(describe).collect();
    if mismatches.len() > NAMED_FILES {
        causes.push(format!("and {} more", mismatches.len() - NAMED_FILES));
    }
    let message = format!("checksum mismatch: {}", causes.join("; "));
    Err(Error::broken(RuleCode::ChecksumMismatch, message).in_file(files.root()))
}
