//! Everything below a package's root.

use std::io;
use std::path::Path;

use crate::error::{Error, InFile, Result};
use crate::format::RuleCode;
use crate::format::names::{PACKAGE_DIGEST, is_sealable};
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
        let mut tree = Self::default();
        let prefix = root.join("").as_os_str().len();
        for entry in walkdir::WalkDir::new(root).min_depth(1) {
            progress::advance(1)?;
            let entry = entry.map_err(|error| {
                let path = error.path().unwrap_or(root).to_path_buf();
                Error::from(error.into_io_error().unwrap_or(io::ErrorKind::Other.into())).in_file(path)
            })?;
            let relative = &entry.path().as_os_str().as_encoded_bytes()[prefix..];
            let lossy = || String::from_utf8_lossy(relative).into_owned();
            match std::str::from_utf8(relative) {
                _ if entry.file_type().is_symlink() => tree.links.push(lossy()),
                _ if !entry.file_type().is_file() => {}
                Ok(PACKAGE_DIGEST) => {}
                Ok(path) if is_sealable(path) => tree.files.push(path.into()),
                _ => tree.misnamed.push(lossy()),
            }
        }
        tree.files.sort_unstable();
        tree.links.sort_unstable();
        tree.misnamed.sort_unstable();
        Ok(tree)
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
