//! The cache of the Hugging Face Hub's client, in which each file of a package is a link.
//!
//! `REPOSITORY/snapshots/COMMIT/PATH` leads to `REPOSITORY/blobs/ETAG`. That may be a link again, into the `blobs`
//! that all of the cache's repositories share.

use std::path::{Path, PathBuf};

/// The folders into which a package's links may lead. There are none outside a Hub cache.
#[derive(Debug, Default)]
pub struct HubBlobs(Vec<PathBuf>);

impl HubBlobs {
    /// The blobs for a folder whose path, `root`, is absolute and without links.
    pub fn of_folder(root: &Path) -> Self {
        let is_named_snapshots = |folder: &Path| folder.file_name().is_some_and(|name| name == "snapshots");
        let snapshots = root.ancestors().skip(1).filter(|folder| is_named_snapshots(folder));
        let mut repositories = snapshots.filter_map(Path::parent);
        let Some(repository) = repositories.find(|folder| folder.join("blobs").is_dir()) else {
            return Self::default();
        };
        let mut folders = vec![repository.join("blobs")];
        if repository.file_name().is_some_and(|name| name.to_string_lossy().contains("--")) {
            folders.push(repository.with_file_name("blobs"));
        }
        Self(folders)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The regular file among the blobs that `link` leads to, if it does.
    pub fn target_of(&self, link: &Path) -> Option<PathBuf> {
        if self.is_empty() {
            return None;
        }
        // The target has no link in it, so it cannot lie below a `blobs` that is itself a link to somewhere else.
        let target = link.canonicalize().ok()?;
        let is_blob = target.is_file() && self.0.iter().any(|blobs| target.starts_with(blobs));
        is_blob.then_some(target)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use crate::error::RuleCode;
    use crate::storage::PackageFiles;

    #[test]
    fn only_a_link_to_a_blob_counts_as_a_file() {
        let cache = tempfile::tempdir().unwrap();
        let repository = cache.path().join("datasets--lab--toy");
        let root = repository.join("snapshots/0a1b/folder");
        for folder in [&root, &repository.join("blobs/inner"), &cache.path().join("blobs/ab")] {
            fs::create_dir_all(folder).unwrap();
        }
        fs::write(repository.join("blobs/own"), "own").unwrap();
        fs::write(cache.path().join("blobs/ab/shared"), "shared").unwrap();
        fs::write(cache.path().join("token"), "secret").unwrap();
        symlink("../../blobs/ab/shared", repository.join("blobs/shared")).unwrap();
        symlink("../../token", repository.join("blobs/outside")).unwrap();
        for name in ["own", "shared", "outside", "inner", "absent"] {
            symlink(format!("../../../blobs/{name}"), root.join(name)).unwrap();
        }

        let files = PackageFiles::local(&root).unwrap();
        for name in ["own", "shared"] {
            assert_eq!(files.length_hint(name), Some(name.len() as u64));
            assert_eq!(std::io::read_to_string(files.stream_opener()(name).unwrap()).unwrap(), name);
        }
        for name in ["outside", "inner", "absent"] {
            assert_eq!(files.metadata(name).unwrap_err().code(), Some(RuleCode::LinkUnsafe), "{name}");
            assert_eq!(files.open(name).unwrap_err().code(), Some(RuleCode::LinkUnsafe), "{name}");
        }
    }

    #[test]
    fn a_folder_of_blobs_that_is_a_link_leads_nowhere() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("received/snapshots/0a1b");
        fs::create_dir_all(&root).unwrap();
        fs::write(folder.path().join("secret"), "secret").unwrap();
        symlink("..", folder.path().join("received/blobs")).unwrap();
        symlink("../../blobs/secret", root.join("file")).unwrap();
        let refusal = PackageFiles::local(&root).unwrap().open("file").unwrap_err();
        assert_eq!(refusal.code(), Some(RuleCode::LinkUnsafe));
    }
}
