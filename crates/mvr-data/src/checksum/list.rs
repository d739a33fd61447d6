//! `checksums.sha256` in memory. The package digest follows from it, so it vouches for every other file.

use std::io::Read;
use std::path::Path;

use super::hash::Hasher;
use super::sha256;
use super::stored::{parse_list, unless_linked};
use crate::error::{Error, InFile, Result, RuleCode};
use crate::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST};
use crate::storage::PackageFiles;
use crate::text::quoted;

/// The first bytes that are hashed for a package digest.
const DOMAIN: &[u8] = b"MVR-DATA-PACKAGE-SHA256-V1";

/// The files that `checksums.sha256` names, and that file itself, each with its digest.
#[derive(Debug)]
pub struct FileList {
    /// Sorted by path.
    entries: Vec<(Box<str>, Digest)>,
    package_digest: Digest,
}

impl FileList {
    /// Reads a package's `checksums.sha256`, if it has one.
    pub fn read(files: &PackageFiles) -> Result<Option<Self>> {
        let Some(mut file) = unless_linked(files.stream_if_present(FILE_LIST))? else { return Ok(None) };
        let name = files.full_name(FILE_LIST);
        let mut text = Vec::new();
        file.read_to_end(&mut text).in_file(&name)?;
        Self::parse(&text, &name).map(Some)
    }

    /// Parses a list that may come from a stranger. `name` is only for messages.
    ///
    /// It refuses paths that lead out of the package, or that could not exist together.
    pub fn parse(text: &[u8], name: &Path) -> Result<Self> {
        let mut entries = vec![(FILE_LIST.into(), sha256(text))];
        parse_list(text, name, |path, digest| entries.push((path.into(), digest)))?;
        let list = Self::of_entries(entries);
        list.check_paths().in_file(name)?;
        Ok(list)
    }

    pub(super) fn of_entries(mut entries: Vec<(Box<str>, Digest)>) -> Self {
        entries.sort_unstable();
        let package_digest = digest_of(entries.iter().map(|(path, digest)| (&**path, digest)));
        Self { entries, package_digest }
    }

    fn check_paths(&self) -> Result<()> {
        let refusal = |path, cause| Error::broken(RuleCode::ChecksumInvalid, format!("lists {}{cause}", quoted(path)));
        if let Some(pair) = self.entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(refusal(&pair[0].0, " twice"));
        }
        if self.digest_of(PACKAGE_DIGEST).is_some() || self.has_folder(PACKAGE_DIGEST) {
            return Err(refusal(PACKAGE_DIGEST, ", which no list can cover"));
        }
        match self.iter().find(|(path, _)| self.has_folder(path)) {
            Some((path, _)) => Err(refusal(path, " as both a file and a folder")),
            None => Ok(()),
        }
    }

    /// The digest of a package that has exactly these files.
    pub fn package_digest(&self) -> Digest {
        self.package_digest
    }

    /// Each path with its digest, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Digest)> {
        self.entries.iter().map(|(path, digest)| (&**path, digest))
    }

    /// The digest of the file at `path`.
    pub fn digest_of(&self, path: &str) -> Option<&Digest> {
        let position = self.entries.binary_search_by(|(listed, _)| (**listed).cmp(path)).ok()?;
        Some(&self.entries[position].1)
    }

    /// The paths below `folder`, relative to it. The empty path is the root.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = self.entries.partition_point(|(path, _)| **path < *prefix);
        self.entries[start..].iter().map_while(move |(path, _)| path.strip_prefix(&prefix))
    }

    /// Whether any file lies below `folder`.
    pub fn has_folder(&self, folder: &str) -> bool {
        self.below(folder).next().is_some()
    }
}

/// The package digest of these files, which are sorted by path.
pub(crate) fn digest_of<'a>(files: impl Iterator<Item = (&'a str, &'a Digest)>) -> Digest {
    let mut hasher = Hasher::default();
    hasher.update(DOMAIN);
    for (path, digest) in files {
        hasher.update(&(path.len() as u64).to_be_bytes());
        hasher.update(path.as_bytes());
        hasher.update(digest);
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(paths: &[&str]) -> Result<FileList> {
        let text: String = paths.iter().map(|path| format!("{}  {path}\n", "0".repeat(64))).collect();
        FileList::parse(text.as_bytes(), Path::new("list"))
    }

    #[test]
    fn a_folder_holds_only_what_is_below_it() {
        let list = parse(&["base/b", "base.txt", "base/a/deep", "based"]).unwrap();
        assert_eq!(list.below("base").collect::<Vec<_>>(), ["a/deep", "b"]);
        assert_eq!(list.below("").count(), 5);
        assert!(!list.has_folder("bas") && !list.has_folder("based"));
    }

    #[test]
    fn paths_that_no_folder_could_hold_are_refused() {
        let lists: [&[&str]; 8] = [
            &["../outside"],
            &["/etc/passwd"],
            &["a/../../b"],
            &["a", "a"],
            &["a", "a.txt", "a/b"],
            &[FILE_LIST],
            &[PACKAGE_DIGEST],
            &["package.sha256/a"],
        ];
        for paths in lists {
            assert_eq!(parse(paths).unwrap_err().code(), Some(RuleCode::ChecksumInvalid), "{paths:?}");
        }
    }
}
