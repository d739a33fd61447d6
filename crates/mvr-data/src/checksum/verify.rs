//! Compares a package's files with what was sealed.

use std::collections::HashMap;
use std::path::Path;

use super::files::hash_files;
use super::stored::{has_checksum_file, unless_malformed};
use super::{FileList, HashedFiles, Remembered, Tree, listed_shards, stored_digest};
use crate::error::{Error, Note, Notice, Result, RuleCode};
use crate::format::names::{Digest, FILE_LIST, MANIFEST, PACKAGE_DIGEST};
use crate::spelling;
use crate::storage::PackageFiles;

/// The most files that one message names.
const NAMED_FILES: usize = 10;

/// The error for a package that has no checksum.
pub(crate) fn unsealed(files: &PackageFiles) -> Error {
    let is_link = files.metadata(PACKAGE_DIGEST).is_err_and(|error| error.code() == Some(RuleCode::LinkUnsafe));
    let message = if is_link {
        "is a symbolic link; copy the package again with its links followed, as `cp -rL` does".into()
    } else {
        format!("is absent, and so is checksums.sha256; {} seals the files as they are", refresh())
    };
    Error::broken(RuleCode::ChecksumMissing, message).in_file(files.full_name(PACKAGE_DIGEST))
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
        shards.extend(listed.keys().map(|shard| format!("{name}/{shard}").into()));
    }
    shards.retain(|shard| siblings.has_file(shard).unwrap_or(false));
    let digests = hash_files(&siblings, &shards, |_| None)?;
    let digests: HashMap<_, _> = shards.into_iter().zip(digests).collect();

    let verdict = |name: &str| verify_knowing(&open(name)?, |path| digests.get(&*format!("{name}/{path}")).copied());
    Ok(names.iter().map(|name| verdict(name.as_ref())).collect())
}

/// Hashes every file whose digest is not `known`, and returns the package digest if all are as they were sealed.
pub(crate) fn verify_knowing(files: &PackageFiles, known: impl Fn(&str) -> Option<Digest>) -> Result<Digest> {
    Ok(verify_tree(files, &Tree::of_package(files)?, known)?.package_digest())
}

/// Hashes every file at its source, whatever is remembered or cached. Returns the digest in hex, and any note.
pub fn verify_afresh(files: PackageFiles) -> Result<(String, Option<Notice>)> {
    let files = files.at_source()?;
    let tree = Tree::of_package(&files)?;
    let hashed = verify_tree(&files, &tree, |_| None).inspect_err(|error| {
        if error.code() == Some(RuleCode::ChecksumMismatch) {
            Remembered::of(&files).forget();
        }
    })?;
    Ok((hex::encode(hashed.package_digest()), tree.unlisted_warning()))
}

/// Verifies a package from which another is to be derived, and returns its digest in hex.
///
/// A package that has no checksum gets a note, and the digest of its files as they are.
pub fn verify_whole(files: &PackageFiles) -> Result<(String, Option<Notice>)> {
    // Verifying these first would fetch each file twice.
    if files.verifies_reads()
        && let Some(digest) = stored_digest(files)?
    {
        return Ok((hex::encode(digest), None));
    }
    let remembered = Remembered::of(files);
    let note = unsealed_note(files)?;
    let digest = if note.is_some() {
        let paths = Tree::covered_files(files)?;
        HashedFiles::with_digests(&paths, remembered.hash(&paths)?).package_digest()
    } else {
        verify_remembering(&remembered)?.package_digest()
    };
    Ok((hex::encode(digest), note))
}

/// Verifies every file, and hashes only those that are not remembered.
fn verify_remembering(remembered: &Remembered) -> Result<FileList> {
    let tree = Tree::of_package(&remembered.files)?;
    let hash = || Ok(HashedFiles::with_digests(&tree.files, remembered.hash(&tree.files)?));
    Ok(verify_hashes(&remembered.files, &tree, hash)?.to_list())
}

/// A note if the package has no checksum at all.
pub(crate) fn unsealed_note(files: &PackageFiles) -> Result<Option<Notice>> {
    if has_checksum_file(files, PACKAGE_DIGEST)? || has_checksum_file(files, FILE_LIST)? {
        return Ok(None);
    }
    let message = format!("has no checksum, so damage would not show; {} seals it as it is", refresh());
    Ok(Some(Notice::new(Note::ChecksumMissing, message).in_file(files.root())))
}

/// The digest that each file was sealed with. `None` if the package has no checksum.
///
/// The package digest decides. If `checksums.sha256` is absent or does not give it, the whole package is verified.
pub(crate) fn sealed_list(remembered: &Remembered) -> Result<Option<FileList>> {
    let files = &remembered.files;
    if unsealed_note(files)?.is_some() {
        return Ok(None);
    }
    let stored = stored_digest(files)?;
    match unless_malformed(FileList::read(files))? {
        Some(list) if stored.is_none_or(|stored| stored == list.package_digest()) => Ok(Some(list)),
        _ => verify_remembering(remembered).map(Some),
    }
}

/// Verifies the manifest and the wanted files, which a job is about to read. Files that were added since the sealing
/// do no harm, since readers refuse such a shard. A package that has no checksum gets a note.
pub fn verify_listed(files: &PackageFiles, is_wanted: impl Fn(&str) -> bool) -> Result<Option<Notice>> {
    if files.verifies_reads() {
        return Ok(None);
    }
    let remembered = Remembered::of(files);
    let Some(list) = sealed_list(&remembered)? else { return unsealed_note(files) };
    let wanted = list.iter().map(|(path, _)| path).filter(|path| *path == MANIFEST || is_wanted(path));
    // Reading reports a file that is lost.
    let paths: Vec<Box<str>> = wanted.filter(|path| files.has_file(path).unwrap_or(false)).map(Into::into).collect();
    let digests = remembered.hash(&paths)?;
    match paths.iter().zip(&digests).find(|(path, digest)| list.digest_of(path) != Some(digest)) {
        Some((path, _)) => Err(changed_file(files, path)),
        None => Ok(None),
    }
}

/// Refuses shards that `checksums.sha256` lacks, unless there is no such list, or the package digest vouches for them.
pub(crate) fn require_listed(files: &PackageFiles, unlisted: &[&String]) -> Result<()> {
    if unlisted.is_empty() || !has_checksum_file(files, FILE_LIST)? {
        return Ok(());
    }
    let Some(list) = sealed_list(&Remembered::of(files))? else { return Ok(()) };
    match unlisted.iter().find(|shard| list.digest_of(shard).is_none()) {
        Some(shard) => Err(unlisted_file(files, shard)),
        None => Ok(()),
    }
}

fn refresh() -> &'static str {
    spelling::either("`mvrdata checksum --refresh`", "Checksum.refresh()")
}

pub(super) fn changed_file(files: &PackageFiles, path: &str) -> Error {
    let mut message = String::from("has changed since the package was sealed; copy the package again");
    if path == MANIFEST {
        message += &format!(", or seal your own edit with {}", refresh());
    }
    Error::broken(RuleCode::ChecksumMismatch, message).in_file(files.full_name(path))
}

pub(super) fn unlisted_file(files: &PackageFiles, path: &str) -> Error {
    let message = "was added after the package was sealed, as when one version is copied over another; remove it";
    Error::broken(RuleCode::ChecksumMismatch, message).in_file(files.full_name(path))
}

/// A package whose files are all as they were sealed.
#[derive(Debug)]
pub struct VerifiedFiles {
    /// The files that the digest covers.
    pub list: FileList,
    /// A warning about the files that copying has added, if there are any.
    pub warning: Option<Notice>,
}

impl VerifiedFiles {
    /// Hashes every file, and compares it with what was sealed.
    pub fn of(files: &PackageFiles) -> Result<Self> {
        let tree = Tree::of_package(files)?;
        Ok(Self { list: verify_tree(files, &tree, |_| None)?.to_list(), warning: tree.unlisted_warning() })
    }
}

/// Verifies the files that a walk has found.
pub(crate) fn verify_tree<'a>(
    files: &PackageFiles,
    tree: &'a Tree,
    known: impl Fn(&str) -> Option<Digest>,
) -> Result<HashedFiles<'a>> {
    verify_hashes(files, tree, || HashedFiles::new(files, &tree.files, known))
}

/// Compares what `hash` gives for the tree's files with what was sealed.
fn verify_hashes<'a>(
    files: &PackageFiles,
    tree: &Tree,
    hash: impl FnOnce() -> Result<HashedFiles<'a>>,
) -> Result<HashedFiles<'a>> {
    let stored = stored_digest(files)?;
    tree.check_names(files)?;
    if stored.is_none() && !tree.has_file(FILE_LIST) {
        return Err(unsealed(files));
    }
    let hashed = hash()?;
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
