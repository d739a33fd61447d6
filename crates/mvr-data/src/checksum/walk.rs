//! Everything below a package's root.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::error::{Error, InFile, Result};
use crate::format::RuleCode;
use crate::format::names::{PACKAGE_DIGEST, is_sealable};
use crate::parallel::on_all_cores;
use crate::progress;

/// What a walk found. Paths are relative to the root and sorted as bytes.
#[derive(Debug, Default)]
pub struct Tree {
    /// The regular files that the package digest covers.
    pub files: Vec<Box<str>>,
    /// Symbolic links, which are never followed.
    pub links: Vec<String>,
    /// Regular files whose names cannot be sealed.
    pub misnamed: Vec<String>,
}

pub(crate) fn bad_name(path: &Path) -> Error {
    let message = "the name is not UTF-8, or holds a backslash or a control character; rename the file";
    Error::broken(RuleCode::FileName, message).in_file(path)
}

impl Tree {
    /// Lists the package at `root`.
    pub fn walk(root: &Path) -> Result<Self> {
        progress::begin("listing", "files", None);
        let (mut tree, mut folders) = (Self::default(), vec![PathBuf::new()]);
        on_all_cores(|| {
            while !folders.is_empty() {
                let listed: Vec<_> =
                    folders.par_drain(..).map(|folder| Self::list(root, &folder)).collect::<Result<_>>()?;
                for (found, below) in listed {
                    tree.files.extend(found.files);
                    tree.links.extend(found.links);
                    tree.misnamed.extend(found.misnamed);
                    folders.extend(below);
                }
            }
            tree.files.par_sort_unstable();
            Ok(())
        })?;
        tree.links.sort_unstable();
        tree.misnamed.sort_unstable();
        Ok(tree)
    }

    /// One folder's entries, and the folders among them.
    fn list(root: &Path, folder: &Path) -> Result<(Self, Vec<PathBuf>)> {
        let (mut tree, mut folders, path) = (Self::default(), Vec::new(), root.join(folder));
        for entry in path.read_dir().in_file(&path)? {
            let (name, kind) = entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))).in_file(&path)?;
            let relative = folder.join(name);
            match relative.to_str() {
                _ if kind.is_symlink() => tree.links.push(relative.to_string_lossy().into()),
                _ if kind.is_dir() => folders.push(relative),
                _ if !kind.is_file() => {}
                Some(PACKAGE_DIGEST) => {}
                Some(name) if is_sealable(name) => tree.files.push(name.into()),
                _ => tree.misnamed.push(relative.to_string_lossy().into()),
            }
            progress::check_cancelled()?;
        }
        progress::advance(tree.files.len() as u64).map(|()| (tree, folders))
    }

    /// The covered files, provided that every name can be sealed.
    pub fn covered_files(root: &Path) -> Result<Vec<Box<str>>> {
        let tree = Self::walk(root)?;
        tree.misnamed.first().map_or(Ok(tree.files), |path| Err(bad_name(&root.join(path)))).in_file(root)
    }

    pub(crate) fn has_file(&self, path: &str) -> bool {
        self.files.binary_search_by(|file| (**file).cmp(path)).is_ok()
    }
}
