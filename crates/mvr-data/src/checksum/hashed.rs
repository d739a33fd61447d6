//! A package's files with their digests: sealing them, and comparing them with what was sealed.

use std::cell::OnceCell;
use std::io::{BufWriter, Write};
use std::path::Path;

use super::FileList;
use super::files::hash_files;
use super::hash::Hasher;
use super::list::digest_of;
use super::stored::{digest_line, visit_list};
use crate::error::{Error, Result, RuleCode};
use crate::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST};
use crate::storage::PackageFiles;
use crate::storage::writes::{self, NewFile};

/// A package's files, sorted by path, with their digests.
pub(crate) struct HashedFiles<'a> {
    paths: &'a [Box<str>],
    digests: Vec<Digest>,
    package_digest: OnceCell<Digest>,
}

impl<'a> HashedFiles<'a> {
    /// Hashes the sorted `paths`, except those whose digest is `known`.
    pub(crate) fn new(
        files: &PackageFiles,
        paths: &'a [Box<str>],
        known: impl Fn(&str) -> Option<Digest>,
    ) -> Result<Self> {
        Ok(Self::with_digests(paths, hash_files(files, paths, known)?))
    }

    /// Pairs the sorted `paths` with their `digests`.
    pub(crate) fn with_digests(paths: &'a [Box<str>], digests: Vec<Digest>) -> Self {
        Self { paths, digests, package_digest: OnceCell::new() }
    }

    pub(super) fn to_list(&self) -> FileList {
        FileList::of_entries(self.iter().map(|(path, digest)| (path.into(), *digest)).collect())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Digest)> {
        self.paths.iter().map(|path| &**path).zip(&self.digests)
    }

    fn listable(&self) -> impl Iterator<Item = (&str, &Digest)> {
        self.iter().filter(|(path, _)| *path != FILE_LIST)
    }

    pub(crate) fn package_digest(&self) -> Digest {
        *self.package_digest.get_or_init(|| digest_of(self.iter()))
    }

    /// Writes the checksum files into `folder`, and returns the package digest.
    pub(crate) fn seal(&self, folder: &Path, with_list: bool) -> Result<Digest> {
        let digest = if with_list {
            let list = self.write_list(&folder.join(FILE_LIST))?;
            let before = self.listable().take_while(|(path, _)| *path < FILE_LIST);
            let after = self.listable().skip_while(|(path, _)| *path < FILE_LIST);
            digest_of(before.chain([(FILE_LIST, &list)]).chain(after))
        } else {
            self.package_digest()
        };
        writes::write_file(&folder.join(PACKAGE_DIGEST), digest_line(&digest).as_bytes())?;
        Ok(digest)
    }

    fn write_list(&self, path: &Path) -> Result<Digest> {
        let mut file = BufWriter::with_capacity(1 << 20, NewFile::create(path)?);
        let mut hasher = Hasher::default();
        for (path, digest) in self.listable() {
            let line = format!("{}  {path}\n", hex::encode(digest));
            hasher.update(line.as_bytes());
            file.write_all(line.as_bytes())?;
        }
        NewFile::close_buffered(file)?;
        Ok(hasher.finish())
    }

    /// An error for each file that differs from what was sealed. The package digest decides, if there is one.
    pub(crate) fn mismatches(&self, files: &PackageFiles, stored: Option<Digest>) -> Result<Vec<Error>> {
        let computed = self.package_digest();
        let Some(stored) = stored else { return self.differences_from_list(files) };
        if stored == computed {
            return Ok(Vec::new());
        }
        let named = self.differences_from_list(files).unwrap_or_default();
        if !named.is_empty() {
            return Ok(named);
        }
        let stored = hex::encode(stored);
        let computed = hex::encode(computed);
        let message = format!("holds {stored}, but the files give {computed}; no per-file list shows which changed");
        Ok(vec![Error::broken(RuleCode::ChecksumMismatch, message).in_file(files.full_name(PACKAGE_DIGEST))])
    }

    fn differences_from_list(&self, files: &PackageFiles) -> Result<Vec<Error>> {
        let mismatch =
            |path: &str, what| Error::broken(RuleCode::ChecksumMismatch, what).in_file(files.full_name(path));
        let mut differences = Vec::new();
        let mut listed = vec![false; self.paths.len()];
        let has_list = visit_list(files, |path, digest| {
            let Ok(index) = self.paths.binary_search_by(|found| (**found).cmp(path)) else {
                differences.push(mismatch(path, "is missing"));
                return;
            };
            if listed[index] {
                differences.push(mismatch(path, "is listed twice"));
            } else if self.digests[index] != digest {
                differences.push(mismatch(path, "has changed since the package was sealed"));
            }
            listed[index] = true;
        })?;
        for (path, is_listed) in self.paths.iter().zip(listed) {
            if has_list && !is_listed && &**path != FILE_LIST {
                differences.push(mismatch(path, "was added after the package was sealed"));
            }
        }
        Ok(differences)
    }
}
