//! Checksums as users call them.

use std::path::Path;

use crate::checksum::{HashedFiles, Tree, listed_shards, verify, verify_tree};
use crate::error::Result;
use crate::format::names::{CARD, Digest, FILE_LIST, MANIFEST, PACKAGE_DIGEST};
use crate::progress;
use crate::read::{PackageSource, missing_manifest};
use crate::storage::{PackageFiles, Staging, writes};
use crate::text::{counted, listed};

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
    pub fn compute(root: impl PackageSource) -> Result<String> {
        let files = root.to_files()?;
        let paths = Tree::covered_files(&files)?;
        Ok(hex::encode(HashedFiles::new(&files, &paths, |_| None)?.package_digest()))
    }

    /// Checks the files against what was sealed, and returns the digest. The error names the files that differ.
    pub fn verify(root: impl PackageSource) -> Result<String> {
        verify(&root.to_files()?).map(hex::encode)
    }

    /// The same, with a warning if this is a copy to which files were added.
    #[doc(hidden)]
    pub fn verify_with_warnings(root: impl PackageSource) -> Result<(String, Vec<String>)> {
        let files = root.to_files()?;
        let tree = Tree::of_package(&files)?;
        let digest = verify_tree(&files, &tree, |_| None)?.package_digest();
        Ok((hex::encode(digest), Vec::from_iter(tree.unlisted_warning())))
    }

    /// Seals a local folder's files as they are now, and returns the digest. A per-file list is rewritten.
    pub fn refresh(root: impl AsRef<Path>) -> Result<String> {
        Self::refresh_with_warnings(root.as_ref()).map(|(digest, _warnings)| digest)
    }

    /// The same, with a warning if the old list had shards that are gone. Afterwards nothing shows that loss.
    #[doc(hidden)]
    pub fn refresh_with_warnings(root: &Path) -> Result<(String, Vec<String>)> {
        let files = PackageFiles::local_to_change(root)?;
        if files.metadata(MANIFEST)?.is_none() {
            return Err(missing_manifest(&files));
        }
        // A list that cannot be read is one of the things that a refresh mends.
        let mut lost = listed_shards(&files).unwrap_or_default();
        lost.retain(|shard| matches!(files.metadata(shard), Ok(None)));
        let mut warnings = Vec::new();
        if !lost.is_empty() {
            let count = counted(lost.len(), "shard");
            warnings.push(format!("the package is now sealed without {count} that it had: {}", listed(&lost)));
        }

        let mut tree = tree_to_seal(&files)?;
        if let Some(card) = tree.unlisted.iter().position(|path| &**path == CARD) {
            tree.files.push(tree.unlisted.remove(card));
            tree.files.sort();
        }
        warnings.extend(tree.unlisted_warning());
        let paths = tree.files;
        let has_list = paths.iter().any(|path| &**path == FILE_LIST);
        // The old list is about to be replaced, so it need not be hashed.
        let hashed = HashedFiles::new(&files, &paths, |path| (path == FILE_LIST).then(Digest::default))?;

        let staging = stage_inside(&files)?;
        let digest = hashed.seal(staging.path(), has_list)?;
        writes::sync_tree(staging.path())?;
        progress::check_cancelled()?;
        let publish = |name: &str| writes::rename(&staging.path().join(name), &files.root().join(name));
        if has_list {
            publish(FILE_LIST)?;
        }
        publish(PACKAGE_DIGEST)?;
        drop(staging);
        writes::sync(files.root())?;
        Ok((hex::encode(digest), warnings))
    }
}

/// A package's files, without those that a sealing has staged inside it.
pub(super) fn tree_to_seal(files: &PackageFiles) -> Result<Tree> {
    let mut tree = Tree::of_package(files)?;
    tree.check_names(files)?;
    let staged = Staging::prefix_for(Path::new(PACKAGE_DIGEST));
    tree.files.retain(|path| !path.starts_with(&staged));
    Ok(tree)
}

/// A folder for new checksum files. It is inside the package, whose parent may be read-only.
///
/// This also clears what a killed sealing left.
pub(super) fn stage_inside(files: &PackageFiles) -> Result<Staging> {
    let staging = Staging::replacing(&files.root().join(PACKAGE_DIGEST))?;
    writes::create_folder(staging.path())?;
    Ok(staging)
}
