//! Everything below a package's root.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::error::{Error, Result, RuleCode};
use crate::format::names::{PACKAGE_DIGEST, is_sealable};
use crate::progress;
use crate::storage::{EntryKind, PackageFiles};
use crate::threads::on_all_cores;

/// The contents of a package's folder. Paths are relative to the root and sorted as bytes.
#[derive(Debug, Default)]
pub struct Tree {
    /// The regular files that the package digest covers.
    pub files: Vec<Box<str>>,
    /// Symbolic links, which are never followed.
    pub links: Vec<String>,
    /// Regular files whose names cannot be sealed.
    pub misnamed: Vec<String>,
    /// Regular files that copying has added, and that the digest does not cover.
    pub unlisted: Vec<Box<str>>,
}

pub(crate) fn bad_name(path: &Path) -> Error {
    let message = "the name is not UTF-8, holds a backslash or a control character, is only dots and spaces, \
                   or starts as a Windows drive does (C:); rename the file";
    Error::broken(RuleCode::FileName, message).in_file(path)
}

impl Tree {
    /// Lists the whole folder, on all cores. Every file counts as the package's, even one that copying has added.
    pub fn walk(files: &PackageFiles) -> Result<Self> {
        progress::begin("listing", "files", None);
        let mut tree = Self::default();
        let mut folders = vec![PathBuf::new()];
        on_all_cores(|| {
            while !folders.is_empty() {
                let listed: Vec<_> =
                    folders.par_drain(..).map(|folder| Self::list(files, &folder)).collect::<Result<_>>()?;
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
    fn list(files: &PackageFiles, folder: &Path) -> Result<(Self, Vec<PathBuf>)> {
        let mut tree = Self::default();
        let mut folders = Vec::new();
        for entry in files.list(folder)? {
            let relative = folder.join(entry.name);
            match (entry.kind, relative.to_str()) {
                (EntryKind::Link, _) => tree.links.push(relative.to_string_lossy().into()),
                (EntryKind::Folder, _) => folders.push(relative),
                (EntryKind::Special, _) | (EntryKind::File, Some(PACKAGE_DIGEST)) => {}
                (EntryKind::File, Some(name)) if is_sealable(name) => tree.files.push(name.into()),
                (EntryKind::File, _) => tree.misnamed.push(relative.to_string_lossy().into()),
            }
            progress::check_cancelled()?;
        }
        progress::advance(tree.files.len() as u64)?;
        Ok((tree, folders))
    }

    /// The files that the package digest covers. Fails if a name cannot be sealed.
    pub fn covered_files(files: &PackageFiles) -> Result<Vec<Box<str>>> {
        let tree = Self::of_package(files)?;
        tree.check_names(files)?;
        Ok(tree.files)
    }

    /// Fails if a name cannot be sealed.
    pub fn check_names(&self, files: &PackageFiles) -> Result<()> {
        self.misnamed.first().map_or(Ok(()), |path| Err(bad_name(&files.full_name(path))))
    }

    pub(crate) fn has_file(&self, path: &str) -> bool {
        self.files.binary_search_by(|file| (**file).cmp(path)).is_ok()
    }
}
