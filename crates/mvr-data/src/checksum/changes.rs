//! What a refresh would seal that was not sealed before.

use std::collections::BTreeMap;

use super::stored::{listed_files, unless_malformed};
use super::{HashedFiles, digest_of, stored_digest};
use crate::error::{Doubt, Note, Notice, Result};
use crate::format::names::{Digest, FILE_LIST, MANIFEST, holds_data, is_rebuildable, is_reserved};
use crate::storage::PackageFiles;
use crate::text::{counted, listed};

const ADVICE: &str = "if that is damage, copy the package again";

/// A doubt if the package's data is not as it was sealed, and a note if its manifest is not.
pub(crate) fn changes_since_sealing(files: &PackageFiles, hashed: &HashedFiles<'_>) -> Result<Vec<Notice>> {
    let stored = unless_malformed(stored_digest(files))?;
    if stored.is_some_and(|stored| has_only_gained_own_files(hashed, stored)) {
        return Ok(Vec::new());
    }
    let sealed = listed_files(files, |_| true)?;
    let notices = match (sealed.is_empty(), stored) {
        (true, None) => Vec::new(),
        (true, Some(_)) => {
            let evidence = "the files do not give the stored digest, and no checksums.sha256 shows which have changed";
            vec![Notice::new(Doubt::DataChanged, format!("{evidence}; {ADVICE}"))]
        }
        (false, _) => differences_from_list(hashed, sealed),
    };
    Ok(notices.into_iter().map(|notice| notice.in_file(files.root())).collect())
}

/// Whether the stored digest is right once some or all of the publisher's own files are left out.
fn has_only_gained_own_files(hashed: &HashedFiles<'_>, stored: Digest) -> bool {
    /// Up to this many files, every subset is tried.
    const MOST_CHOICES: usize = 6;

    let is_own = |path: &&str| !is_reserved(path) || *path == FILE_LIST;
    let own: Vec<_> = hashed.iter().map(|(path, _)| path).filter(is_own).collect();
    let is_right_without = |is_left_out: &dyn Fn(usize) -> bool| {
        digest_of(hashed.iter().filter(|(path, _)| !own.binary_search(path).is_ok_and(is_left_out))) == stored
    };
    if own.len() > MOST_CHOICES {
        return is_right_without(&|_| false) || is_right_without(&|_| true);
    }
    (0..1 << own.len()).any(|choice: u32| is_right_without(&|file| choice >> file & 1 == 1))
}

fn differences_from_list(hashed: &HashedFiles<'_>, mut sealed: BTreeMap<String, Digest>) -> Vec<Notice> {
    let mut notices = Vec::new();
    let mut changed = Vec::new();
    let mut added = Vec::new();
    for (path, digest) in hashed.iter() {
        match sealed.remove(path) {
            Some(earlier) if earlier == *digest => {}
            Some(_) if path == MANIFEST => {
                let message = "its manifest.json has changed, and is sealed as it is now";
                notices.push(Notice::new(Note::ManifestChanged, message));
            }
            Some(_) if holds_data(path) || is_rebuildable(path) => changed.push(path),
            None if holds_data(path) => added.push(path),
            _ => {}
        }
    }
    // A lost index is not lost data, since it follows from the shards.
    let lost = sealed.keys().map(String::as_str).filter(|path| holds_data(path)).collect();
    let kinds =
        [("changed", changed), ("lost", lost), ("added", added)].into_iter().filter(|(_, paths)| !paths.is_empty());
    let found: Vec<_> =
        kinds.map(|(how, paths)| format!("{} {how} ({})", counted(paths.len(), "file"), listed(paths))).collect();
    if !found.is_empty() {
        let message = format!("its data is not as it was sealed: {}; {ADVICE}", found.join(", "));
        notices.push(Notice::new(Doubt::DataChanged, message));
    }
    notices
}
