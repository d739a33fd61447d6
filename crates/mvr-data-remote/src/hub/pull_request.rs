//! Changes a branch in one step, however many files that takes.
//!
//! The Hub gives a commit 60 s. Changes that are too many for one go into a pull request in batches, and its merge is
//! what readers see.

use mvr_data::{Error, ErrorKind, Progress, progress};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Hub;
use super::client::{JSON, await_end, post_request};
use super::commit::{Uploaded, is_worth_splitting};
use super::snapshot::{Changes, Snapshot};
use crate::net::{Failure, Span, get_request, retrying};

/// The files in a commit: at first as many as the Hub's client starts with, and fewer after each one that fails.
const BATCH_SIZES: [usize; 6] = [250, 100, 50, 20, 5, 1];
/// How often a pull request is looked at and filled up before a push gives up.
const MOST_ROUNDS: usize = 20;

#[derive(Deserialize)]
struct Discussions {
    discussions: Vec<Discussion>,
}

#[derive(Deserialize)]
struct Discussion {
    num: u64,
    #[serde(default)]
    title: String,
}

impl Hub {
    /// Makes the changes on the branch, and returns its commit. `None` if the folder is no longer as it was `before`.
    pub(super) fn publish(&self, changes: &Changes<'_>, before: &Snapshot) -> Result<Option<String>, Failure> {
        let uploaded = self.upload(changes)?;
        let all = changes.each();
        let mut sizes = &BATCH_SIZES[..];
        if all.len() <= sizes[0] {
            match self.commit(&self.commit_url(), &uploaded, &all, &before.commit) {
                Ok(reply) => return Ok(Some(reply.commit_oid)),
                Err(failure) if failure.is_conflict() => return Ok(None),
                Err(failure) => sizes = smaller_sizes(all.len(), failure)?,
            }
            // A commit that has timed out may have been made all the same.
            if self.head()?.commit != before.commit {
                return Ok(None);
            }
        }
        let request = match PullRequest::open(self, &uploaded, before) {
            Err(failure) if failure.is_conflict() => return Ok(None),
            opened => opened?,
        };
        let merged = request.fill(sizes).and_then(|()| request.merge(before));
        // This is only tidiness, so it may fail, and it is done even if the work was cancelled.
        let _ = Progress::new().watch(|| request.close_leftovers(matches!(merged, Ok(Some(_)))));
        merged
    }
}

/// The sizes to try after a commit of `files` has failed, or else the failure.
fn smaller_sizes(files: usize, failure: Failure) -> Result<&'static [usize], Failure> {
    let sizes = &BATCH_SIZES[BATCH_SIZES.partition_point(|size| *size >= files)..];
    if sizes.is_empty() || !is_worth_splitting(&failure) { Err(failure) } else { Ok(sizes) }
}

struct PullRequest<'a> {
    /// The client of the branch that it is to be merged into.
    target: &'a Hub,
    uploaded: &'a Uploaded<'a>,
    number: u64,
    /// Nobody can merge a draft, which would publish half a package.
    is_draft: bool,
}

impl<'a> PullRequest<'a> {
    fn open(target: &'a Hub, uploaded: &'a Uploaded<'a>, before: &Snapshot) -> Result<Self, Failure> {
        let is_draft = target.folder.revision() == "main";
        let number = if is_draft {
            let question = json!({"title": uploaded.title, "description": uploaded.description(), "pullRequest": true});
            target.post::<Discussion>(&target.api_url(&["discussions"]), JSON, question.to_string())?.num
        } else {
            // Only a commit can open a pull request for another branch.
            let mut url = target.commit_url();
            url.set_query(Some("create_pr=1"));
            let reply = target.commit(&url, uploaded, &uploaded.changes.each()[..1], &before.commit)?;
            let number = reply.pull_request_url.and_then(|url| url.rsplit('/').next()?.parse().ok());
            number.ok_or_else(|| Error::new(ErrorKind::Io, "the server does not name the pull request"))?
        };
        Ok(Self { target, uploaded, number, is_draft })
    }

    /// Commits what the pull request lacks until it is seen to lack nothing, since a failed commit may have been made.
    fn fill(&self, mut sizes: &'static [usize]) -> Result<(), Failure> {
        let branch = self.target.on_branch(&format!("refs/pr/{}", self.number));
        for _ in 0..MOST_ROUNDS {
            let snapshot = Snapshot::of_head(&branch)?;
            let lacking = self.uploaded.changes.lacking_in(&snapshot)?;
            if lacking.is_empty() {
                return Ok(());
            }
            progress::begin("committing", "files", Some(lacking.len() as u64));
            let mut parent = snapshot.commit;
            for batch in lacking.chunks(sizes[0]) {
                match branch.commit(&branch.commit_url(), self.uploaded, batch, &parent) {
                    Ok(reply) => parent = reply.commit_oid,
                    Err(failure) => {
                        if !failure.is_conflict() {
                            sizes = smaller_sizes(batch.len(), failure)?;
                        } else if let [_, smaller @ ..] = sizes
                            && !smaller.is_empty()
                        {
                            // An earlier try of this commit was made after its reply had timed out.
                            sizes = smaller;
                        }
                        break;
                    }
                }
                progress::advance(batch.len() as u64)?;
            }
        }
        Err(Error::new(ErrorKind::Io, "does not keep the files that are committed to it; try later").into())
    }

    /// Merges it, and returns the branch's commit. `None` if the folder is no longer as it was `before`.
    fn merge(&self, before: &Snapshot) -> Result<Option<String>, Failure> {
        if self.is_draft {
            // This fails if an earlier try has opened it. For any other cause, the merge fails too.
            let _ = retrying(|| self.change(self.number, "status", json!({"status": "open"})));
        }
        // A merge takes no parent. If a package comes between this look and the merge, their lists conflict.
        let latest = self.target.head()?.commit;
        if latest != before.commit && !Snapshot::take(self.target, latest.clone())?.has_files_of(before) {
            return Ok(None);
        }
        let merged = retrying(|| self.change(self.number, "merge", json!({})));
        let head = self.target.head()?.commit;
        match merged {
            Ok(()) => Ok(Some(head)),
            // The branch has moved by that conflict, or by our own merge, whose reply was lost.
            Err(_) if head != latest => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    fn change(&self, number: u64, resource: &str, body: Value) -> Result<(), Failure> {
        let url = self.target.api_url(&["discussions", &number.to_string(), resource]);
        await_end(self.target.send(&post_request(url.as_str(), JSON, body.to_string())?, |_| {})?)
    }

    /// Closes this pull request if it was not merged. If it was, closes those that killed tries of this push have left.
    fn close_leftovers(&self, is_merged: bool) -> Result<(), Failure> {
        let close = |number| self.change(number, "status", json!({"status": "closed"}));
        if !is_merged {
            return close(self.number);
        }
        let mut url = self.target.api_url(&["discussions"]);
        url.set_query(Some("type=pull_request&status=open"));
        let (Discussions { discussions }, _) = self.target.call_once(&get_request(&url, Span::default())?)?;
        discussions.iter().filter(|other| other.title == self.uploaded.title).try_for_each(|other| close(other.num))
    }
}
