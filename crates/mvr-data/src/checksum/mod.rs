//! The package digest and the per-file list.

mod compress;
mod few_files;
mod hash;
mod hashed;
mod lanes;
mod many_files;
mod stored;
mod walk;

use std::path::Path;

pub(crate) use few_files::{files_at_once, hash_together};
pub use hash::{Hasher, sha256, sha256_each};
pub(crate) use hashed::HashedFiles;
pub(crate) use stored::{missing_shards, visit_list};
pub use stored::{parse_list, stored_digest};
pub use walk::Tree;
pub(crate) use walk::bad_name;

use crate::error::{Error, Result};
use crate::format::RuleCode;
use crate::format::names::{Digest, FILE_LIST, MANIFEST, PACKAGE_DIGEST};
use crate::write::Staging;
use crate::{disk, files, progress};

/// Verifies and writes a package's checksums. A checksum finds damage; it does not prove who published.
///
/// ```
/// use mvr_data::{Checksum, DatasetPackage, Manifest};
///
/// let folder = tempfile::tempdir()?;
/// let root = folder.path().join("notes");
/// DatasetPackage::create(&root, Manifest::raw("notes")?, Default::default())?.finish()?;
/// std::fs::write(root.join("README"), "added later")?;
/// assert!(Checksum::verify(&root).unwrap_err().to_string().contains("README"));
/// assert_eq!(Checksum::refresh(&root)?, Checksum::verify(&root)?);
/// # Ok::<(), mvr_data::Error>(())
/// ```
#[derive(Debug)]
pub struct Checksum;

impl Checksum {
    /// The digest, in hex, of the files as they are now.
    pub fn compute(root: impl AsRef<Path>) -> Result<String> {
        let root = files::canonical_root(root.as_ref())?;
        Ok(hex::encode(HashedFiles::new(&root, &Tree::covered_files(&root)?, |_| None)?.package_digest()))
    }

    /// Checks the files against what was sealed, and gives the digest. The error names the files that differ.
    pub fn verify(root: impl AsRef<Path>) -> Result<String> {
        let root = files::canonical_root(root.as_ref())?;
        verify_knowing(&root, |_| None)
    }

    /// Seals the files as they are now, and gives the digest. The per-file list is rewritten if there is one.
    pub fn refresh(root: impl AsRef<Path>) -> Result<String> {
        let root = files::canonical_root(root.as_ref())?;
        if files::file_type(&root, MANIFEST)?.is_none() {
            let message = "is absent, so this folder is not a package";
            return Err(Error::broken(RuleCode::ManifestMissing, message).in_file(root.join(MANIFEST)));
        }
        // Inside the package, whose parent may be read-only. Opening it clears what a killed refresh left.
        let staging = Staging::replacing(&root.join(PACKAGE_DIGEST))?;
        let mut paths = Tree::covered_files(&root)?;
        paths.retain(|path| !staging.is_sibling_staging(path));
        let with_list = paths.iter().any(|path| &**path == FILE_LIST);
        let hashed = HashedFiles::new(&root, &paths, |path| (path == FILE_LIST).then_some([0; 32]))?;
        disk::create_folder(staging.path())?;
        let digest = hashed.seal(staging.path(), with_list)?;
        disk::sync_tree(staging.path())?;
        progress::check_cancelled()?;
        for name in [FILE_LIST, PACKAGE_DIGEST].into_iter().skip(usize::from(!with_list)) {
            disk::rename(&staging.path().join(name), &root.join(name))?;
        }
        drop(staging);
        disk::sync(&root)?;
        Ok(hex::encode(digest))
    }
}

pub(crate) fn unsealed(root: &Path) -> Error {
    let message = "is absent, and so is checksums.sha256; `mvrdata checksum --refresh` seals the files as they are";
    Error::broken(RuleCode::ChecksumMissing, message).in_file(root.join(PACKAGE_DIGEST))
}

/// [`Checksum::verify`] for a caller that has already hashed some of the files.
pub fn verify_knowing(root: &Path, known: impl Fn(&str) -> Option<Digest> + Sync) -> Result<String> {
    const SHOWN: usize = 10;
    let (stored, paths) = (stored_digest(root)?, Tree::covered_files(root)?);
    if stored.is_none() && !paths.iter().any(|path| &**path == FILE_LIST) {
        return Err(unsealed(root));
    }
    let hashed = HashedFiles::new(root, &paths, known)?;
    let mismatches = hashed.mismatches(root, stored)?;
    if mismatches.is_empty() {
        return Ok(hex::encode(hashed.package_digest()));
    }
    let named =
        |error: &Error| format!("{} {}", files::relative(root, error.path().unwrap_or_default()), error.message());
    let mut causes: Vec<_> = mismatches.iter().take(SHOWN).map(named).collect();
    if mismatches.len() > SHOWN {
        causes.push(format!("and {} more", mismatches.len() - SHOWN));
    }
    Err(Error::broken(RuleCode::ChecksumMismatch, format!("checksum mismatch: {}", causes.join("; "))).in_file(root))
}
