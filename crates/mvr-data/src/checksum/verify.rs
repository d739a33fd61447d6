//! Compares a package's files with what was sealed.

use std::collections::HashMap;
use std::path::Path;

use super::files::hash_files;
use super::{HashedFiles, Tree, listed_shards, stored_digest};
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

/// Verifies the packages `names` in one folder, and gives a verdict on each.
///
/// Their shards are hashed together. A part often has only one, which alone would keep just one core busy.
pub fn verify_each(folder: &Path, names: &[impl AsRef<str>]) -> Result<Vec<Result<Digest>>> {
    let siblings = PackageFiles::local(folder)?;
    let open = |name: &str| PackageFiles::local(&folder.join(name));
    let mut shards: Vec<Box<str>> = Vec::new();
    for name in names.iter().map(AsRef::as_ref) {
        // Any trouble here comes up again in the package's verdict.
        let listed = open(name).and_then(|files| listed_shards(&files)).unwrap_or_default();
        shards.extend(listed.iter().map(|shard| format!("{name}/{shard}").into()));
    }
    shards.retain(|shard| siblings.has_file(shard).unwrap_or(false));
    let digests = hash_files(&siblings, &shards, |_| None)?;
    let digests: HashMap<_, _> = shards.into_iter().zip(digests).collect();

    let verdict = |name: &str| verify_knowing(&open(name)?, |path| digests.get(&*format!("{name}/{path}")).copied());
    Ok(names.iter().map(|name| verdict(name.as_ref())).collect())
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
