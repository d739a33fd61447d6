//! One commit to a repository.

use std::collections::{BTreeMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use mvr_data::checksum::sha256;
use mvr_data::text::quoted;
use mvr_data::{Error, ErrorKind, Result, progress};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Hub;
use super::client::JSON;
use super::lfs::LfsFile;
use super::snapshot::Changes;
use crate::address::{is_commit, joined};
use crate::net::Failure;

const PREUPLOAD_FILES: usize = 256;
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
struct CommitReply {
    commit_oid: String,
}

impl Hub {
    /// The files that the Hub wants through LFS. The others go inside the commit.
    fn large_files<'a>(&self, changes: &Changes<'a>) -> Result<Vec<LfsFile<'a>>, Failure> {
        let url = self.api_url("preupload", self.folder.revision());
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

    /// Uploads the changes, and commits them unless the branch has moved on from `parent`. Returns the commit.
    pub(super) fn commit(&self, changes: &Changes<'_>, parent: &str) -> Result<String, Failure> {
        let large_files = self.large_files(changes)?;
        progress::begin("uploading", "bytes", Some(large_files.iter().map(|file| file.size as u64).sum()));
        self.upload_large(&large_files, changes)?;

        let line = |key: &str, value: Value| format!("{}\n", json!({"key": key, "value": value}));
        let full_path = |path: &str| joined(&self.folder.folder, path);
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
            let content = BASE64_STANDARD.encode(changes.upload.checked_copy(path, &changes.content(path)?)?);
            body += &line("file", json!({"path": full_path(path), "encoding": "base64", "content": content}));
        }
        for path in &changes.removed {
            body += &line("deletedFile", json!({"path": full_path(path)}));
        }
        let url = self.api_url("commit", self.folder.revision());
        let reply: CommitReply = self.post(&url, "application/x-ndjson", body)?;
        if !is_commit(&reply.commit_oid) {
            return Err(Error::new(ErrorKind::Io, "the server does not name the commit; push again to learn it").into());
        }
        Ok(reply.commit_oid)
    }
}
