//! Checksums as users call them.

use std::path::Path;

use crate::checksum::{HashedFiles, Tree, changes_since_sealing, verify_afresh};
use crate::error::{Allow, Notice, Result};
use crate::format::names::{CARD, FILE_LIST, MANIFEST, PACKAGE_DIGEST};
use crate::progress;
use crate::read::{PackageSource, missing_manifest};
use crate::storage::{PackageFiles, Staging, writes};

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
/// let (digest, _warnings) = Checksum::refresh(&root, Default::default())?;
/// assert_eq!(Checksum::verify(&root)?, digest);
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

    /// Checks every file against what was sealed, and returns the digest. The error names the files that differ.
    ///
    /// A package on a server is fetched, whatever the cache holds.
    pub fn verify(root: impl PackageSource) -> Result<String> {
        verify_afresh(root.to_files()?).map(|(digest, _)| digest)
    }

    /// Seals a local folder's files as they are now, and returns the digest and warnings. A per-file list is rewritten.
    ///
    /// It takes an edited manifest and files of the publisher's own. Data that has changed, gone or come is the doubt
    /// `data-changed`, since afterwards nothing would show it.
    pub fn refresh(root: impl AsRef<Path>, allow: Allow) -> Result<(String, Vec<Notice>)> {
        let files = PackageFiles::local_to_change(root.as_ref())?;
        if files.metadata(MANIFEST)?.is_none() {
            return Err(missing_manifest(&files));
        }

        let mut tree = tree_to_seal(&files)?;
        if let Some(card) = tree.unlisted.iter().position(|path| &**path == CARD) {
            tree.files.push(tree.unlisted.remove(card));
            tree.files.sort();
        }
        let unlisted = tree.unlisted_warning();
        let paths = tree.files;
        let has_list = paths.iter().any(|path| &**path == FILE_LIST);
        let hashed = HashedFiles::new(&files, &paths, |_| None)?;
        let warnings = allow.settle(changes_since_sealing(&files, &hashed)?.into_iter().chain(unlisted))?;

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
