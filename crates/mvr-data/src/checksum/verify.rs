//! Compares a package's files with what was sealed.

use std::collections::HashMap;
use std::path::Path;

use super::files::hash_files;
use super::{FileList, HashedFiles, Tree, listed_shards, stored_digest, visit_list};
use crate::error::{Error, Result, RuleCode};
use crate::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST};
use crate::spelling;
use crate::storage::PackageFiles;

/// The files that one message names.
const NAMED_FILES: usize = 10;

pub(crate) fn unsealed(files: &PackageFiles) -> Error {
    let refresh = spelling::either("`mvrdata checksum --refresh`", "Checksum.refresh()");
    let is_link = files.metadata(PACKAGE_DIGEST).is_err_and(|error| error.code() == Some(RuleCode::LinkUnsafe));
    let message = if is_link {
        "is a symbolic link; copy the package again with its links followed, as `cp -rL` does".into()
    } else {
        format!("is absent, and so is checksums.sha256; {refresh} seals the files as they are")
    };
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
    Ok(verify_tree(files, &Tree::of_package(files)?, known)?.package_digest())
}

/// Verifies the listed files that a job is about to copy from. Files that were added since the sealing do no harm.
pub fn verify_listed(files: &PackageFiles, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    // Files from a server are checked as they are read.
    if files.is_remote() {
        return Ok(());
    }
    let mut paths = Vec::new();
    let mut sealed_digests = Vec::new();
    visit_list(files, |path, digest| {
        // Reading reports one that is lost.
        if is_wanted(path) && files.has_file(path).unwrap_or(false) {
            paths.push(path.into());
            sealed_digests.push(digest);
        }
    })?;
    let digests = hash_files(files, &paths, |_| None)?;
    let Some(changed) = digests.iter().zip(&sealed_digests).position(|(found, sealed)| found != sealed) else {
        return Ok(());
    };
    let mismatch = Error::broken(RuleCode::ChecksumMismatch, "has changed since the package was sealed");
    Err(mismatch.in_file(files.full_name(&paths[changed])))
}

/// A package whose files are all as they were sealed.
#[derive(Debug)]
pub struct VerifiedFiles {
    /// The files that the digest covers.
    pub list: FileList,
    /// What copying has added, if anything, as a warning.
    pub warning: Option<String>,
}

impl VerifiedFiles {
    /// Hashes every file, and compares it with what was sealed.
    pub fn of(files: &PackageFiles) -> Result<Self> {
        let tree = Tree::of_package(files)?;
        let hashed = verify_tree(files, &tree, |_| None)?;
        let entries = hashed.iter().map(|(path, digest)| (path.into(), *digest)).collect();
        Ok(Self { list: FileList::of_entries(entries), warning: tree.unlisted_warning() })
    }
}

/// Verifies the files that a walk has found.
pub(crate) fn verify_tree<'a>(
    files: &PackageFiles,
    tree: &'a Tree,
    known: impl Fn(&str) -> Option<Digest>,
) -> Result<HashedFiles<'a>> {
    let stored = stored_digest(files)?;
    tree.check_names(files)?;
    if stored.is_none() && !tree.has_file(FILE_LIST) {
        return Err(unsealed(files));
    }
    let hashed = HashedFiles::new(files, &tree.files, known)?;
    let mismatches = hashed.mismatches(files, stored)?;
    if mismatches.is_empty() {
        return Ok(hashed);
    }
    let describe = |error: &Error| format!("{} {}", files.path_in(error), error.message());
    let mut causes: Vec<_> = mismatches.iter().take(NAMED_FILES).map(describe).collect();
    if mismatches.len() > NAMED_FILES {
        causes.push(format!("and {} more", mismatches.len() - NAMED_FILES));
    }
    if files.read_start(FILE_LIST, 4096).ok().flatten().is_some_and(|start| start.contains(&b'\r')) {
        causes.push("the list has Windows line ends, as after a clone with git's core.autocrlf on".into());
    }
    let message = format!("checksum mismatch: {}", causes.join("; "));
    Err(Error::broken(RuleCode::ChecksumMismatch, message).in_file(files.root()))
}
