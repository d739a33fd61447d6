//! What a repository holds.

use std::collections::BTreeMap;
use std::io::Write;

use mvr_data::format::names::{CARD, is_sealable, parse_digest};
use mvr_data::text::quoted;
use mvr_data::{Error, ErrorKind, Result, RuleCode, limits};
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY};
use serde::Deserialize;
use url::Url;

use super::Hub;
use crate::address::is_commit;
use crate::net::{Failure, SizeLimit, Span, download, get_request, header, until_intact};

/// The limit on a listing, in case a server never ends it. The Hub sends a thousand files a page.
const MOST_PAGES: usize = 1000;

/// The commit that a revision stands for.
#[derive(Debug, Deserialize)]
pub(super) struct Head {
    #[serde(rename = "sha")]
    pub(super) commit: String,
    #[serde(default, rename = "private")]
    pub(super) is_private: bool,
}

/// A file or folder, as the Hub lists it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub(super) struct TreeEntry {
    #[serde(rename = "type")]
    kind: String,
    path: String,
    #[serde(default)]
    pub(super) size: u64,
    /// Git's SHA-1 of the file, or of its pointer if it is large.
    #[serde(default)]
    oid: String,
    lfs: Option<LfsPointer>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
struct LfsPointer {
    /// The file's SHA-256, in hex.
    oid: String,
}

/// A repository's files, by their paths.
pub(super) type Tree = BTreeMap<String, TreeEntry>;

impl TreeEntry {
    pub(super) fn is_large(&self) -> bool {
        self.lfs.is_some()
    }

    /// The hash of the file's bytes. The Hub hides it in some gated repositories.
    pub(super) fn content_id(&self) -> Option<&str> {
        match &self.lfs {
            Some(large) => parse_digest(large.oid.as_bytes()).map(|_| &*large.oid),
            None => is_commit(&self.oid).then_some(&self.oid),
        }
    }

    /// Whether the listing has the hash of these bytes.
    pub(super) fn is_hash_of(&self, content: &[u8]) -> bool {
        let mut hasher = self.hasher();
        hasher.update(content);
        self.content_id().is_some() && self.matches(hasher, content.len() as u64)
    }

    /// Whether these are the file's bytes, as far as the listing can tell.
    fn matches(&self, hasher: Context, size: u64) -> bool {
        size == self.size && self.content_id().is_none_or(|id| id == hex::encode(hasher.finish()))
    }

    /// A hash that gives [`Self::content_id`] once it has been fed the file's bytes.
    fn hasher(&self) -> Context {
        if self.is_large() {
            return Context::new(&ring::digest::SHA256);
        }
        let mut hasher = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
        hasher.update(format!("blob {}\0", self.size).as_bytes());
        hasher
    }
}

/// The target of `rel="next"` in a `Link` header.
fn next_page(link: &str) -> Option<&str> {
    let mut links = link.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, relation)| relation.contains("next")).map(|(target, _)| target)
}

impl Hub {
    pub(super) fn head(&self) -> Result<Head, Failure> {
        let url = self.api_url(&["revision", self.folder.revision()]);
        let (head, _): (Head, _) = self.call(&get_request(&url, Span::default())?)?;
        if !is_commit(&head.commit) {
            return Err(Error::new(ErrorKind::Io, "the server names no commit for this revision").into());
        }
        Ok(head)
    }

    /// All the repository's files at a commit.
    pub(super) fn tree(&self, commit: &str) -> Result<Tree, Failure> {
        let mut url = self.api_url(&["tree", commit]);
        url.set_query(Some("recursive=true"));
        let mut tree = Tree::new();
        for _ in 0..MOST_PAGES {
            let (entries, headers): (Vec<TreeEntry>, _) = self.call(&get_request(&url, Span::default())?)?;
            for entry in entries.into_iter().filter(|entry| entry.kind == "file") {
                if !is_sealable(&entry.path) {
                    let message =
                        format!("the server lists {}, which is no path inside a repository", quoted(&entry.path));
                    return Err(Error::invalid(message).into());
                }
                tree.insert(entry.path.clone(), entry);
            }
            let next: Option<Url> = header(&headers, "link").and_then(next_page).and_then(|next| url.join(next).ok());
            let Some(next) = next else { return Ok(tree) };
            url = next;
        }
        Err(Error::invalid(format!("the list of its files is past the limit of {MOST_PAGES} pages")).into())
    }

    /// Writes the folder's file at `path` to `file`. It is an error if the bytes are not those of `entry`.
    pub(super) fn fetch_listed(
        &self,
        path: &str,
        entry: &TreeEntry,
        limit: SizeLimit<'_>,
        file: &mut dyn Write,
    ) -> Result<()> {
        let mut hasher = entry.hasher();
        let mut size = 0;
        let mut hash_and_keep = |chunk: &[u8]| {
            size += chunk.len() as u64;
            hasher.update(chunk);
            Ok(file.write_all(chunk)?)
        };
        download(self, path, Span::default(), limit, &mut hash_and_keep)
            .map_err(|failure| self.explain_in(path, failure))?;
        if !entry.matches(hasher, size) {
            let mismatch = Error::broken(RuleCode::ChecksumMismatch, "has other bytes than the Hub lists for it");
            return Err(self.explain_in(path, mismatch.into()));
        }
        Ok(())
    }

    /// The repository's `README.md`, which is empty if there is none.
    pub(super) fn read_card(&self, tree: &Tree) -> Result<String> {
        let Some(entry) = tree.get(CARD) else { return Ok(String::new()) };
        until_intact(|| {
            let mut bytes = Vec::new();
            self.fetch_listed(CARD, entry, SizeLimit::Stated(limits::LIST_BYTES), &mut bytes)?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_page_is_found_among_other_links() {
        assert_eq!(next_page(r#"</first>; rel="prev", </tree?a=1,2>; rel="next""#), Some("/tree?a=1,2"));
        assert_eq!(next_page(r#"</next>; rel="prev""#), None);
    }

    #[test]
    fn a_small_file_is_hashed_as_git_does() {
        // From `printf 'hello\n' | git hash-object --stdin`.
        let listed = r#"{"type": "file", "path": "a", "size": 6, "oid": "ce013625030ba8dba906f756967f9e9ca394464a"}"#;
        let entry: TreeEntry = serde_json::from_str(listed).unwrap();
        let mut hasher = entry.hasher();
        hasher.update(b"hello\n");
        assert!(entry.matches(hasher, 6));
        assert!(!entry.matches(entry.hasher(), 6));
    }
}
