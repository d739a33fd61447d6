//! Tells a package's own files from those that the Hub, git or a Mac added to a copy of it.

use super::stored::unless_malformed;
use super::{FileList, HashedFiles, Tree, digest_of, stored_digest};
use crate::error::{Note, Notice, Result};
use crate::format::names::{CARD, is_added_by_copying, is_in_client_folder};
use crate::storage::PackageFiles;
use crate::text::listed;

impl Tree {
    /// Lists a package's folder, and puts the files that copying has added in [`Self::unlisted`].
    pub fn of_package(files: &PackageFiles) -> Result<Self> {
        let mut tree = Self::walk(files)?;
        tree.links.retain(|link| !link.rsplit_once('/').is_some_and(|(folder, _)| is_in_client_folder(folder)));
        tree.misnamed.retain(|path| !is_added_by_copying(path));
        tree.unlisted = unlisted_files(files, &tree.files)?;
        tree.files.retain(|path| tree.unlisted.binary_search(path).is_err());
        Ok(tree)
    }

    /// Names the unlisted files, if there are any.
    pub(crate) fn describe_unlisted(&self) -> Option<String> {
        let mut names: Vec<_> = self.unlisted.iter().map(|path| shown_name(path)).collect();
        names.dedup();
        let cause = "no checksum covers what the Hub, git or a Mac adds to a copy, and it is no part of the package";
        (!names.is_empty()).then(|| format!("{cause}: {}", listed(names)))
    }

    /// A note that names the unlisted files, if there are any.
    pub fn unlisted_warning(&self) -> Option<Notice> {
        self.describe_unlisted().map(|message| Notice::new(Note::FilesUnlisted, message))
    }
}

/// The name that a message shows for a file. A client's folder, such as `.git`, stands for all the files in it.
fn shown_name(path: &str) -> &str {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.find(|folder| is_in_client_folder(folder)).unwrap_or(path)
}

/// The files among the sorted `paths` that do not belong to the package.
fn unlisted_files(files: &PackageFiles, paths: &[Box<str>]) -> Result<Vec<Box<str>>> {
    let mut added: Vec<_> = paths.iter().filter(|path| is_added_by_copying(path)).cloned().collect();
    if added.is_empty() {
        return Ok(added);
    }
    let list = unless_malformed(FileList::read(files))?;
    if let Some(list) = &list {
        added.retain(|path| list.digest_of(path).is_none());
    }
    let all_but_the_card: Vec<_> = added.iter().filter(|path| &***path != CARD).cloned().collect();
    let Some(stored) = unless_malformed(stored_digest(files))? else {
        // A folder that was never sealed is not a copy, so its README belongs to it.
        return Ok(if list.is_some() { added } else { all_but_the_card });
    };
    if added.is_empty() || list.is_some_and(|list| list.package_digest() == stored) {
        return Ok(added);
    }

    // No list matches the digest, so only the digest itself can tell whether these files were sealed.
    let hashed = HashedFiles::new(files, paths, |_| None)?;
    for left_out in [Vec::new(), all_but_the_card] {
        let is_kept = |path: &str| left_out.binary_search_by(|other| (**other).cmp(path)).is_err();
        if digest_of(hashed.iter().filter(|(path, _)| is_kept(path))) == stored {
            return Ok(left_out);
        }
    }
    Ok(added)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checksum::sha256;
    use crate::format::names::{FILE_LIST, PACKAGE_DIGEST};
    use crate::storage::MemoryStorage;

    /// The unlisted files of a package that was sealed with the sorted `sealed`, and to which `added` came later.
    fn unlisted(sealed: &[&str], added: &[&str], has_list: bool) -> Vec<Box<str>> {
        let empty = sha256(b"");
        let mut storage = MemoryStorage::default();
        sealed.iter().chain(added).for_each(|path| storage.insert(path, b""));
        let mut digest = digest_of(sealed.iter().map(|path| (*path, &empty)));
        if has_list {
            let list: String = sealed.iter().map(|path| format!("{}  {path}\n", hex::encode(empty))).collect();
            storage.insert(FILE_LIST, list.as_bytes());
            digest = FileList::parse(list.as_bytes(), FILE_LIST.as_ref()).unwrap().package_digest();
        }
        storage.insert(PACKAGE_DIGEST, hex::encode(digest).as_bytes());
        Tree::of_package(&PackageFiles::new(storage)).unwrap().unlisted
    }

    #[test]
    fn what_was_sealed_stays_a_part_with_or_without_a_list() {
        for has_list in [true, false] {
            assert_eq!(unlisted(&[".git/HEAD", CARD, "a"], &[], has_list), []);
            assert_eq!(unlisted(&[CARD, "a"], &["b/._c"], has_list), ["b/._c".into()]);
            assert_eq!(unlisted(&["a"], &[".git/HEAD", CARD], has_list), [".git/HEAD".into(), CARD.into()]);
        }
    }

    #[test]
    fn only_what_copying_adds_is_unlisted() {
        assert_eq!(unlisted(&["a"], &["LICENSE", "b/README.md", ".github/c", ".cache/d"], true), []);
    }
}
