//! Uploads the files that a push changes, and makes one commit of some of them.

use std::collections::{BTreeMap, HashMap};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::StatusCode;
use mvr_data::checksum::sha256;
use mvr_data::text::quoted;
use mvr_data::{Error, ErrorKind, Result, progress};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::Hub;
use super::client::{JSON, post_request};
use super::lfs::LfsFile;
use super::snapshot::{Change, Changes};
use crate::address::{is_commit, joined};
use crate::net::{Failure, is_transient, retrying};

const PREUPLOAD_FILES: usize = 256;
/// The most characters that the Hub takes in the title of a pull request.
const LONGEST_TITLE: usize = 200;
/// The Hub tells text from binary data by a file's start.
const SAMPLE_BYTES: usize = 512;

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
pub(super) struct CommitReply {
    pub(super) commit_oid: String,
    pub(super) pull_request_url: Option<String>,
}

/// Changes whose large files the Hub has, so that they can be committed.
pub(super) struct Uploaded<'a> {
    pub(super) changes: &'a Changes<'a>,
    /// By their paths in the package.
    large_files: HashMap<&'a str, LfsFile<'a>>,
    /// The title of each commit, and of a pull request.
    pub(super) title: String,
}

/// Whether a commit ran out of time or room. The same one would do so again.
fn is_too_large(failure: &Failure) -> bool {
    let statuses = [StatusCode::REQUEST_TIMEOUT, StatusCode::PAYLOAD_TOO_LARGE, StatusCode::GATEWAY_TIMEOUT];
    matches!(failure, Failure::Stalled(_)) || statuses.into_iter().any(|status| failure.has_status(status))
}

/// Whether smaller commits may succeed where this one has failed. The Hub also times out with other statuses of 5xx.
pub(super) fn is_worth_splitting(failure: &Failure) -> bool {
    is_too_large(failure) || (is_transient(failure) && !failure.has_status(StatusCode::TOO_MANY_REQUESTS))
}

impl Hub {
    /// The files that the Hub wants through LFS. The others go inside the commit.
    fn large_files<'a>(&self, changes: &Changes<'a>) -> Result<Vec<LfsFile<'a>>, Failure> {
        let url = self.api_url(&["preupload", self.folder.revision()]);
        let mut large_files = Vec::new();
        for paths in changes.added.chunks(PREUPLOAD_FILES) {
            let mut questions = Vec::new();
            let mut candidates = BTreeMap::new();
            for &path in paths {
                let content = changes.content(path)?;
                let full_path = joined(&self.folder.folder, path);
                let sample = BASE64_STANDARD.encode(&content[..content.len().min(SAMPLE_BYTES)]);
                questions.push(json!({"path": full_path, "size": content.len(), "sample": sample}));
                let digest = changes.upload.list.digest_of(path).copied().unwrap_or_else(|| sha256(&content));
                candidates.insert(full_path, LfsFile { path, oid: hex::encode(digest), size: content.len() });
            }
            let reply: PreuploadReply = self.post(&url, JSON, json!({"files": questions}).to_string())?;
            let wanted = reply.files.iter().filter(|file| file.upload_mode == "lfs");
            // LFS takes no empty file.
            large_files.extend(wanted.filter_map(|file| candidates.remove(&file.path)).filter(|file| file.size > 0));
        }
        Ok(large_files)
    }

    /// Uploads the files that go through LFS.
    pub(super) fn upload<'a>(&self, changes: &'a Changes<'a>) -> Result<Uploaded<'a>, Failure> {
        let large_files = self.large_files(changes)?;
        progress::begin("uploading", "bytes", Some(large_files.iter().map(|file| file.size as u64).sum()));
        self.upload_large(&large_files, changes)?;
        let name = quoted(changes.upload.reader.manifest().data_name());
        let place = if self.folder.folder.is_empty() { String::new() } else { format!(" to {}", self.folder.folder) };
        let title = format!("Push {}: the package {name}{place}", hex::encode(&changes.upload.digest()[..6]));
        Ok(Uploaded {
            changes,
            large_files: large_files.into_iter().map(|file| (file.path, file)).collect(),
            title: title.chars().take(LONGEST_TITLE).collect(),
        })
    }

    pub(super) fn commit_url(&self) -> Url {
        self.api_url(&["commit", self.folder.revision()])
    }

    /// Commits `batch` through `url`, unless the branch has moved on from `parent`.
    pub(super) fn commit(
        &self,
        url: &Url,
        uploaded: &Uploaded<'_>,
        batch: &[Change<'_>],
        parent: &str,
    ) -> Result<CommitReply, Failure> {
        let header = json!({"summary": uploaded.title, "description": uploaded.description(), "parentCommit": parent});
        let mut body = line("header", header);
        for change in batch {
            body += &self.line_of(*change, uploaded)?;
        }
        let request = post_request(url.as_str(), "application/x-ndjson", body)?;
        let (reply, _): (CommitReply, _) = retrying(|| match self.call_once(&request) {
            Err(failure) if is_too_large(&failure) && batch.len() > 1 => Ok(Err(failure)),
            reply => reply.map(Ok),
        })??;
        if !is_commit(&reply.commit_oid) {
            return Err(Error::new(ErrorKind::Io, "the server does not name the commit; push again to learn it").into());
        }
        Ok(reply)
    }

    fn line_of(&self, change: Change<'_>, Uploaded { changes, large_files, .. }: &Uploaded<'_>) -> Result<String> {
        let (Change::Add(path) | Change::Remove(path)) = change;
        let full_path = joined(&self.folder.folder, path);
        Ok(match (change, large_files.get(path)) {
            (Change::Remove(_), _) => line("deletedFile", json!({"path": full_path})),
            (Change::Add(_), Some(file)) => {
                line("lfsFile", json!({"path": full_path, "algo": "sha256", "oid": file.oid, "size": file.size}))
            }
            (Change::Add(_), None) => {
                let content = BASE64_STANDARD.encode(changes.upload.checked_copy(path, &changes.content(path)?)?);
                line("file", json!({"path": full_path, "encoding": "base64", "content": content}))
            }
        })
    }
}

impl Uploaded<'_> {
    pub(super) fn description(&self) -> String {
        format!("Package digest: {}", hex::encode(self.changes.upload.digest()))
    }
}

/// One line of a commit's request.
fn line(key: &str, value: Value) -> String {
    format!("{}\n", json!({"key": key, "value": value}))
}
