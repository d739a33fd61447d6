//! Uploads large files through Git LFS. They are invisible until a commit names them.

use std::collections::{BTreeMap, HashMap};

use bytes::Bytes;
use http::{Method, StatusCode};
use mvr_data::text::quoted;
use mvr_data::{Error, ErrorKind, Result, progress};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Hub;
use super::client::{await_end, post_request};
use super::snapshot::Changes;
use crate::net::{Failure, below, header, request, retrying};
use crate::parallel::transfer_each;

const LFS_JSON: &str = "application/vnd.git-lfs+json";
/// The most files in one request for upload addresses. Those expire, so they must be used soon.
const BATCH_FILES: usize = 32;
const MOST_UPLOADS: usize = 3;

/// A file that goes through LFS.
pub(super) struct LfsFile<'a> {
    pub(super) path: &'a str,
    /// The file's SHA-256, in hex.
    pub(super) oid: String,
    pub(super) size: usize,
}

#[derive(Deserialize)]
struct BatchReply {
    objects: Vec<ObjectReply>,
}

#[derive(Deserialize)]
struct ObjectReply {
    oid: String,
    /// Absent if the server has the file already.
    actions: Option<Actions>,
    error: Option<ObjectError>,
}

#[derive(Deserialize)]
struct Actions {
    upload: Option<Action>,
    verify: Option<Action>,
}

#[derive(Deserialize)]
struct Action {
    href: String,
    /// For an upload in parts: `chunk_size`, and each part's address under its number.
    #[serde(default)]
    header: HashMap<String, Value>,
}

#[derive(Deserialize)]
struct ObjectError {
    message: String,
}

fn unusable_reply(what: &str) -> Failure {
    Error::new(ErrorKind::Io, format!("the server's answer for this upload {what}")).into()
}

/// Whether to upload a file anew. Its address may have expired, and a damaged part shows only when the parts are
/// joined.
fn is_worth_starting_over(failure: &Failure) -> bool {
    failure.refusal().is_some_and(|refusal| refusal.status.is_client_error())
        && !failure.has_status(StatusCode::TOO_MANY_REQUESTS)
}

impl Hub {
    /// Uploads those of `files` that the Hub does not have yet.
    pub(super) fn upload_large(&self, files: &[LfsFile<'_>], changes: &Changes<'_>) -> Result<()> {
        for batch in files.chunks(BATCH_FILES) {
            let reply = self.ask_to_upload(batch).map_err(|failure| self.explain(failure))?;
            transfer_each(batch, |file| {
                let mut uploaded = self.upload_one(file, &reply, changes);
                for _ in 1..MOST_UPLOADS {
                    if uploaded.as_ref().is_err_and(is_worth_starting_over) {
                        let fresh_reply = self.ask_to_upload(std::slice::from_ref(file));
                        uploaded = fresh_reply.and_then(|reply| self.upload_one(file, &reply, changes));
                    }
                }
                uploaded.map_err(|failure| self.explain_in(file.path, failure))
            })?;
        }
        Ok(())
    }

    fn ask_to_upload(&self, files: &[LfsFile<'_>]) -> Result<BatchReply, Failure> {
        let repository = format!("{}.git", self.folder.repository);
        let segments = ["datasets"].into_iter().chain(repository.split('/')).chain(["info", "lfs", "objects", "batch"]);
        let objects: Vec<_> = files.iter().map(|file| json!({"oid": file.oid, "size": file.size})).collect();
        let question = json!({
            "operation": "upload",
            "transfers": ["basic", "multipart"],
            "hash_algo": "sha256",
            "ref": {"name": self.folder.revision()},
            "objects": objects,
        });
        self.post(&below(&self.endpoint, segments), LFS_JSON, question.to_string())
    }

    fn upload_one(&self, file: &LfsFile<'_>, reply: &BatchReply, changes: &Changes<'_>) -> Result<(), Failure> {
        let answer = reply.objects.iter().find(|object| object.oid == file.oid);
        let answer = answer.ok_or_else(|| unusable_reply("is missing"))?;
        if let Some(error) = &answer.error {
            return Err(unusable_reply(&format!("is a refusal: {}", quoted(&error.message))));
        }
        let Some(Actions { upload: Some(upload), verify }) = &answer.actions else {
            return Ok(progress::advance(file.size as u64)?);
        };
        let content = changes.content(file.path)?;
        if upload.header.contains_key("chunk_size") {
            let receipts = self.put_parts(upload, &content)?;
            changes.upload.require_unchanged(file.path, &content)?;
            let join = post_request(&upload.href, LFS_JSON, json!({"oid": file.oid, "parts": receipts}).to_string())?;
            retrying(|| await_end(self.http.follow(join.clone(), None, |_| {})?))?;
        } else {
            self.put(&upload.href, changes.upload.checked_copy(file.path, &content)?)?;
        }
        if let Some(verify) = verify {
            let post = post_request(&verify.href, LFS_JSON, json!({"oid": file.oid, "size": file.size}).to_string())?;
            retrying(|| self.send(&post, |_| {}))?;
        }
        Ok(())
    }

    /// Uploads bytes, and returns their ETag. The address is signed, so it gets no token.
    fn put(&self, href: &str, content: Bytes) -> Result<Option<String>, Failure> {
        let size = content.len() as u64;
        let put = request(Method::PUT, href, content)?;
        let response = retrying(|| self.http.follow(put.clone(), None, |_| {}))?;
        progress::advance(size)?;
        Ok(header(response.headers(), "etag").map(String::from))
    }

    /// Uploads a file in parts, and returns the ETags by which they are joined.
    fn put_parts(&self, upload: &Action, content: &Bytes) -> Result<Vec<Value>, Failure> {
        let chunk_size = &upload.header["chunk_size"];
        let chunk_size = chunk_size.as_u64().or_else(|| chunk_size.as_str()?.parse().ok()).filter(|size| *size > 0);
        let chunk_size = chunk_size.ok_or_else(|| unusable_reply("has no size for its parts"))? as usize;
        let numbered = upload.header.iter().filter_map(|(name, href)| Some((name.parse().ok()?, href.as_str()?)));
        let hrefs: BTreeMap<u32, &str> = numbered.collect();
        if hrefs.len() != content.len().div_ceil(chunk_size) {
            return Err(unusable_reply("has the wrong number of parts"));
        }
        let mut receipts = Vec::new();
        for (href, part) in hrefs.values().zip(content.chunks(chunk_size)) {
            let etag = self.put(href, content.slice_ref(part))?.ok_or_else(|| unusable_reply("has no receipt"))?;
            receipts.push(json!({"partNumber": receipts.len() + 1, "etag": etag}));
        }
        Ok(receipts)
    }
}
