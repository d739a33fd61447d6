//! Uploads a package to the Hub, as one commit.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::StatusCode;
use mvr_data::internal::checksum::{FileList, parse_stored_digest, sha256};
use mvr_data::internal::format::names::{
    CARD, FILE_LIST, MANIFEST, PACKAGE_DIGEST, is_added_by_copying, payload_digest,
};
use mvr_data::internal::text::{counted, listed, quoted};
use mvr_data::internal::{limits, progress, spelling};
use mvr_data::{Error, ErrorKind, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::client::JSON;
use super::lfs::LargeFile;
use super::repository::{Head, Tree};
use super::{Hub, card};
use crate::address::{HubFolder, is_commit, joined};
use crate::net::{Failure, below};
use crate::push::Upload;

/// The Hub serves a reader this many files in five minutes.
const MOST_LOOSE_PAYLOADS: usize = 3000;
const MOST_FILES_IN_FOLDER: usize = 10_000;
const MOST_FILES_IN_COMMIT: usize = 25_000;
const PREUPLOAD_FILES: usize = 256;
/// The Hub tells text from binary data by a file's start.
const SAMPLE_BYTES: usize = 512;

/// A folder on the Hub that a package is to go to.
pub(crate) struct Destination {
    hub: Hub,
    is_private: bool,
}

/// The files of one commit.
struct Changes<'a> {
    upload: &'a Upload,
    /// The package's files, and the card if there is a new one.
    added: Vec<&'a str>,
    card: Option<Bytes>,
    removed: Vec<String>,
}

/// What a folder held before the push.
enum Earlier {
    Nothing,
    SamePackage,
    /// With the paths of its files.
    OtherPackage(Vec<String>),
}

#[derive(Deserialize)]
struct PreuploadReply {
    files: Vec<PreuploadedFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PreuploadedFile {
    path: String,
    upload_mode: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommitReply {
    commit_oid: String,
}

/// Refuses a package with more files than the Hub takes or serves.
fn check_file_counts<'a>(paths: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut by_folder = BTreeMap::new();
    let mut loose_payloads = 0;
    for path in paths {
        *by_folder.entry(path.rsplit_once('/').map_or("", |(folder, _)| folder)).or_insert(0) += 1;
        loose_payloads += usize::from(payload_digest(path).is_some());
    }
    let convert = spelling::command("convert");
    let message = if loose_payloads > MOST_LOOSE_PAYLOADS {
        let option = spelling::switch("pack-payloads");
        format!(
            "has {loose_payloads} payloads in a file each, and the Hub serves only {MOST_LOOSE_PAYLOADS} files in five \
             minutes; {convert} with {option} keeps them in a few"
        )
    } else if by_folder.values().any(|count| *count > MOST_FILES_IN_FOLDER)
        || by_folder.values().sum::<usize>() > MOST_FILES_IN_COMMIT
    {
        let option = spelling::option("shard-size");
        format!(
            "has more files than the Hub takes, which is {MOST_FILES_IN_FOLDER} a folder and {MOST_FILES_IN_COMMIT} in \
             all; {convert} with a larger {option} makes fewer"
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid(message))
}

impl Changes<'_> {
    fn content(&self, path: &str) -> Result<Bytes> {
        match &self.card {
            Some(card) if path == CARD => Ok(card.clone()),
            _ => self.upload.content(path),
        }
    }
}

impl Destination {
    /// Makes the checks that need neither the package nor the network.
    pub(crate) fn new(folder: &HubFolder, is_private: bool) -> Result<Self> {
        let hub = Hub::new(folder)?;
        if is_commit(folder.revision()) {
            return Err(
                Error::invalid("names a commit, which never changes; push to a branch").in_file(folder.to_string())
            );
        }
        if hub.bearer.is_none() {
            let message = "a push needs a token that may write; run `hf auth login` or set HF_TOKEN";
            return Err(Error::denied(message).in_file(folder.to_string()));
        }
        Ok(Self { hub, is_private })
    }

    /// Returns the commit that holds the package.
    pub(crate) fn push(&self, upload: &Upload, warnings: &mut Vec<String>) -> Result<String> {
        check_file_counts(upload.paths()).map_err(|error| error.in_file(upload.reader.root_path()))?;
        let parent = self.find_or_create_repository()?.commit;
        self.hub.stay_on(&parent);
        let tree = self.hub.tree(&parent).map_err(|failure| self.hub.explain(failure))?;
        let earlier = self.earlier_contents(&self.hub, &tree, upload)?;
        let card = self.choose_card(&tree, upload, warnings)?;

        let mut changes = Changes { upload, added: Vec::new(), card, removed: Vec::new() };
        if !matches!(earlier, Earlier::SamePackage) {
            changes.added.extend(upload.paths());
        }
        changes.added.extend(changes.card.as_ref().map(|_| CARD));
        if let Earlier::OtherPackage(paths) = earlier {
            // A README and `.gitattributes` serve the repository, even if the last package had sealed them.
            let is_outdated = |path: &String| upload.list.digest_of(path).is_none() && !is_added_by_copying(path);
            changes.removed = paths.into_iter().filter(is_outdated).collect();
        }
        warnings.extend(self.warn_of_other_files(&tree, &changes));
        if changes.added.is_empty() {
            return Ok(parent);
        }
        match self.commit(&changes, &parent) {
            Err(failure) if failure.is_conflict() => self.commit_that_won(upload),
            committed => committed.map_err(|failure| self.hub.explain(failure)),
        }
    }

    fn refusal(&self, message: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::AlreadyExists, message).in_file(self.hub.folder.to_string())
    }

    fn find_or_create_repository(&self) -> Result<Head> {
        let is_absent = |failure: &Failure| {
            // To someone who may not see it, a repository is absent too.
            failure.has_status(StatusCode::NOT_FOUND) || failure.has_status(StatusCode::UNAUTHORIZED)
        };
        let head = match self.hub.head() {
            Err(failure) if is_absent(&failure) && self.hub.folder.revision() == "main" => {
                self.create_repository().and_then(|()| self.hub.head())
            }
            found => found,
        };
        let head = head.map_err(|failure| self.hub.explain(failure))?;
        if self.is_private && !head.is_private {
            let option = spelling::switch("private");
            return Err(self.refusal(format!("is public, and {option} was given; make it private on the Hub first")));
        }
        Ok(head)
    }

    fn create_repository(&self) -> Result<(), Failure> {
        let (owner, name) = self.hub.folder.repository.split_once('/').unwrap_or_default();
        let mut question = json!({"type": "dataset", "organization": owner, "name": name});
        // Otherwise the organisation's own default holds.
        if self.is_private {
            question["private"] = true.into();
        }
        let url = below(&self.hub.endpoint, ["api", "repos", "create"]);
        match self.hub.post::<IgnoredAny>(&url, JSON, question.to_string()) {
            Err(failure) if !failure.is_conflict() => Err(failure),
            _ => Ok(()),
        }
    }

    /// The files of the folder, by their paths in it.
    fn files_in_folder<'a>(&self, tree: &'a Tree) -> impl Iterator<Item = &'a str> {
        let prefix = joined(&self.hub.folder.folder, "");
        tree.keys().filter_map(move |path| path.strip_prefix(&prefix))
    }

    /// Refuses a folder that holds anything but a package, or that lies inside one.
    fn earlier_contents(&self, hub: &Hub, tree: &Tree, upload: &Upload) -> Result<Earlier> {
        let folder = &hub.folder.folder;
        let is_package =
            |folder: &str| [MANIFEST, FILE_LIST].iter().all(|name| tree.contains_key(&joined(folder, name)));
        if Path::new(folder).ancestors().skip(1).filter_map(Path::to_str).any(is_package) {
            return Err(self.refusal("is inside another package, whose checksum it would break; choose another place"));
        }
        if !is_package(folder) {
            let others: Vec<_> = self.files_in_folder(tree).filter(|path| !is_added_by_copying(path)).take(3).collect();
            if others.is_empty() {
                return Ok(Earlier::Nothing);
            }
            let advice = "a push replaces only a package, so choose another repository or a new folder in this one";
            return Err(self.refusal(format!("holds other files, such as {}; {advice}", listed(others))));
        }
        let text = hub.read_listed(tree, FILE_LIST)?.unwrap_or_default();
        let list = FileList::parse(&text, Path::new(&format!("{}/{FILE_LIST}", hub.folder)))?;
        let stored = hub.read_listed(tree, PACKAGE_DIGEST)?.and_then(|text| parse_stored_digest(&text).ok());
        let is_same = list.package_digest() == upload.digest() && stored == Some(upload.digest());
        if is_same && upload.list.iter().all(|(path, digest)| self.may_have(tree, path, digest, upload)) {
            return Ok(Earlier::SamePackage);
        }
        let present = list.iter().map(|(path, _)| path).filter(|path| tree.contains_key(&joined(folder, path)));
        Ok(Earlier::OtherPackage(present.map(String::from).collect()))
    }

    /// False if the repository lacks this file of the package, or has other bytes there, as after an edit by hand.
    fn may_have(&self, tree: &Tree, path: &str, digest: &[u8], upload: &Upload) -> bool {
        let Some(entry) = tree.get(&joined(&self.hub.folder.folder, path)) else { return false };
        if entry.content_id() == hex::encode(digest) {
            return true;
        }
        let mut hasher = entry.hasher();
        upload.content(path).is_ok_and(|content| {
            hasher.update(&content);
            hex::encode(hasher.finish()) == entry.content_id()
        })
    }

    /// The card to commit beside the package, unless the one that is there is to stay.
    fn choose_card(&self, tree: &Tree, upload: &Upload, warnings: &mut Vec<String>) -> Result<Option<Bytes>> {
        if upload.list.digest_of(CARD).is_some() {
            return Ok(None);
        }
        let digest = hex::encode(upload.digest());
        let local = upload.reader.files().read_start(CARD, limits::LIST_BYTES.value()?)?;
        let local = local.filter(|card| !card::is_generated(&String::from_utf8_lossy(card)));
        let on_hub = self.hub.read_card(tree)?;
        let card = match (local, &on_hub) {
            (Some(card), _) => card,
            (None, Some(card)) if !card::is_generated(card) => {
                if card.contains("| Package digest |") && !card.contains(&digest) {
                    warnings.push("the card on the Hub was edited, so it is kept; it gives an earlier digest".into());
                }
                return Ok(None);
            }
            (None, _) => card::generate(&upload.reader, &digest, &self.hub.folder)?.into_bytes(),
        };
        let is_new = on_hub.is_none_or(|on_hub| on_hub.as_bytes() != card);
        Ok(is_new.then(|| card.into()))
    }

    fn warn_of_other_files(&self, tree: &Tree, changes: &Changes<'_>) -> Option<String> {
        let known: HashSet<_> = changes.upload.paths().chain(changes.removed.iter().map(String::as_str)).collect();
        let others: Vec<_> =
            self.files_in_folder(tree).filter(|path| !known.contains(path) && !is_added_by_copying(path)).collect();
        let consequence = "its address is not affected, but a copy that the Hub's client makes will fail its checksum";
        let count = counted(others.len(), "file");
        (!others.is_empty())
            .then(|| format!("the Hub has {count} beside the package ({}); {consequence}", listed(others)))
    }

    /// The files that the Hub wants through LFS. The others go inside the commit.
    fn large_files<'a>(&self, changes: &Changes<'a>) -> Result<Vec<LargeFile<'a>>, Failure> {
        let url = self.hub.api_url("preupload", self.hub.folder.revision());
        let mut large_files = Vec::new();
        for paths in changes.added.chunks(PREUPLOAD_FILES) {
            let mut questions = Vec::new();
            let mut candidates = BTreeMap::new();
            for &path in paths {
                let content = changes.content(path)?;
                let full_path = joined(&self.hub.folder.folder, path);
                let sample = BASE64_STANDARD.encode(&content[..content.len().min(SAMPLE_BYTES)]);
                questions.push(json!({"path": full_path, "size": content.len(), "sample": sample}));
                let digest = changes.upload.list.digest_of(path).copied().unwrap_or_else(|| sha256(&content));
                candidates.insert(full_path, LargeFile { path, oid: hex::encode(digest), size: content.len() });
            }
            let reply: PreuploadReply = self.hub.post(&url, JSON, json!({"files": questions}).to_string())?;
            let wanted = reply.files.iter().filter(|file| file.upload_mode == "lfs");
            // LFS takes no empty file.
            large_files.extend(wanted.filter_map(|file| candidates.remove(&file.path)).filter(|file| file.size > 0));
        }
        Ok(large_files)
    }

    fn commit(&self, changes: &Changes<'_>, parent: &str) -> Result<String, Failure> {
        let large_files = self.large_files(changes)?;
        progress::begin("uploading", "bytes", Some(large_files.iter().map(|file| file.size as u64).sum()));
        self.hub.upload_large(&large_files, |path| changes.content(path))?;

        let line = |key: &str, value: Value| format!("{}\n", json!({"key": key, "value": value}));
        let full_path = |path: &str| joined(&self.hub.folder.folder, path);
        let summary = format!("Push the package {}", quoted(changes.upload.reader.manifest().data_name()));
        let description = format!("Package digest: {}", hex::encode(changes.upload.digest()));
        let mut body = line("header", json!({"summary": summary, "description": description, "parentCommit": parent}));
        for file in &large_files {
            body += &line(
                "lfsFile",
                json!({"path": full_path(file.path), "algo": "sha256", "oid": file.oid, "size": file.size}),
            );
        }
        let uploaded: HashSet<_> = large_files.iter().map(|file| file.path).collect();
        for path in changes.added.iter().filter(|path| !uploaded.contains(*path)) {
            let content = BASE64_STANDARD.encode(changes.content(path)?);
            body += &line("file", json!({"path": full_path(path), "encoding": "base64", "content": content}));
        }
        for path in &changes.removed {
            body += &line("deletedFile", json!({"path": full_path(path)}));
        }
        let url = self.hub.api_url("commit", self.hub.folder.revision());
        let reply: CommitReply = self.hub.post(&url, "application/x-ndjson", body)?;
        if !is_commit(&reply.commit_oid) {
            return Err(Error::new(ErrorKind::Io, "the server does not name the commit; push again to learn it").into());
        }
        Ok(reply.commit_oid)
    }

    /// The branch has moved. If its reply was lost, the commit that moved it is our own.
    fn commit_that_won(&self, upload: &Upload) -> Result<String> {
        let hub = Hub::new(&self.hub.folder)?;
        let commit = hub.head().map_err(|failure| hub.explain(failure))?.commit;
        hub.stay_on(&commit);
        let tree = hub.tree(&commit).map_err(|failure| hub.explain(failure))?;
        match self.earlier_contents(&hub, &tree, upload)? {
            Earlier::SamePackage => Ok(commit),
            _ => {
                Err(self
                    .refusal("was changed by someone else meanwhile, so nothing was committed; look, and push again"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use mvr_data::internal::format::names::{payload_uri, shard_path};

    use super::*;

    fn refusal(paths: impl Iterator<Item = String>) -> Option<String> {
        let paths: Vec<_> = paths.collect();
        check_file_counts(paths.iter().map(String::as_str)).err().map(|error| error.to_string())
    }

    #[test]
    fn too_many_files_are_refused_with_the_cure() {
        let payloads = |count: usize| (0..count).map(|number| payload_uri(&sha256(&number.to_le_bytes())));
        assert_eq!(refusal(payloads(3000)), None);
        assert!(refusal(payloads(3001)).unwrap().contains("--pack-payloads"));
        let shards = |count: u64| (0..count).map(|index| shard_path("base", index));
        assert_eq!(refusal(shards(10_000)), None);
        assert!(refusal(shards(10_001)).unwrap().contains("--shard-size"));
    }
}
