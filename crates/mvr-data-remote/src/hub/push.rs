//! Uploads a package to the Hub, where it appears in one step.

use bytes::Bytes;
use http::StatusCode;
use mvr_data::error::InFile;
use mvr_data::format::names::{CARD, PACKAGE_DIGEST, is_added_by_copying};
use mvr_data::text::{counted, listed};
use mvr_data::{Error, ErrorKind, Note, Notice, Result, limits, spelling};
use serde::de::IgnoredAny;
use serde_json::json;

use super::client::JSON;
use super::file_counts::check_file_counts;
use super::repository::Head;
use super::snapshot::{Changes, Snapshot};
use super::{Hub, card};
use crate::address::{HubFolder, is_commit};
use crate::net::{Failure, below};
use crate::upload::{Upload, inside_package};

/// A commit is made again if the branch has moved, or if a file inside it was changed on the way.
const MOST_COMMITS: usize = 5;

/// A folder on the Hub that a package is to go to.
pub(crate) struct Destination {
    hub: Hub,
    /// The visibility that the user has asked for, if any.
    visibility: Option<Visibility>,
}

impl Destination {
    /// Makes the checks that need neither the package nor the network.
    pub(crate) fn new(folder: &HubFolder, visibility: Option<Visibility>) -> Result<Self> {
        if is_commit(folder.revision()) {
            let message = "names a commit, which never changes; push to a branch";
            return Err(Error::invalid(message).in_file(folder.to_string()));
        }
        Ok(Self { hub: Hub::for_writing(folder)?, visibility })
    }

    /// Uploads the package, checks that the Hub then holds it, and returns the commit.
    pub(crate) fn push(&self, upload: &Upload, warnings: &mut Vec<Notice>) -> Result<String> {
        check_file_counts(upload.paths()).in_file(upload.reader.root_path())?;
        let head = self.find_or_create_repository()?;
        let mut snapshot = Snapshot::take(&self.hub, head.commit)?;
        for commits in 0..=MOST_COMMITS {
            self.require_room(&snapshot)?;
            let changes = self.changes(&snapshot, upload)?;
            if changes.added.is_empty() && changes.removed.is_empty() {
                warnings.extend(note_differences(&snapshot, upload)?);
                if head.is_private && self.visibility.is_none() {
                    warnings.push(self.note_privacy());
                }
                return Ok(snapshot.commit);
            }
            if commits == MOST_COMMITS {
                break;
            }
            snapshot = match self.hub.publish(&changes, &snapshot).map_err(|failure| self.hub.explain(failure))? {
                Some(commit) => Snapshot::take(&self.hub, commit)?,
                None => self.after_conflict(&snapshot, upload)?,
            };
        }
        let message = format!("does not hold the package after {MOST_COMMITS} commits; look at it, and push again");
        Err(Error::new(ErrorKind::Io, message).in_file(self.hub.folder.to_string()))
    }

    /// Looks at the branch after it has moved: by our own commit, whose reply was lost, or by someone else's.
    fn after_conflict(&self, before: &Snapshot, upload: &Upload) -> Result<Snapshot> {
        let after = Snapshot::of_head(&self.hub)?;
        let digest_in = |snapshot: &Snapshot| snapshot.list.as_ref().map(|list| list.package_digest());
        if ![digest_in(before), Some(upload.digest())].contains(&digest_in(&after)) {
            return Err(self.refusal("got another package from someone else meanwhile; push again to replace that"));
        }
        Ok(after)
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
        let found = if head.is_private { Visibility::Private } else { Visibility::Public };
        if let Some(wanted) = self.visibility.filter(|wanted| *wanted != found) {
            let option = spelling::switch(&wanted.to_string());
            return Err(self.refusal(format!("is {found}, but {option} was given; make it {wanted} on the Hub first")));
        }
        Ok(head)
    }

    fn note_privacy(&self) -> Notice {
        let repository = self.hub.folder.repository.split('/');
        let settings = below(&self.hub.endpoint, ["datasets"].into_iter().chain(repository).chain(["settings"]));
        let message = format!(
            "the repository is private, so only its owner can read it; make it public at {}, or give {} to the \
             first push",
            settings.as_str(),
            spelling::switch("public")
        );
        Notice::new(Note::RepositoryPrivate, message)
    }

    fn create_repository(&self) -> Result<(), Failure> {
        let (owner, name) = self.hub.folder.repository.split_once('/').unwrap_or_default();
        // The Hub's own default is public, and a package may hold texts that are not the user's to publish.
        let is_private = self.visibility != Some(Visibility::Public);
        let question = json!({"type": "dataset", "organization": owner, "name": name, "private": is_private});
        let url = below(&self.hub.endpoint, ["api", "repos", "create"]);
        match self.hub.post::<IgnoredAny>(&url, JSON, question.to_string()) {
            Err(failure) if !failure.is_conflict() => Err(failure),
            _ => Ok(()),
        }
    }

    /// Refuses a folder that holds anything but a package, or that lies inside one.
    fn require_room(&self, snapshot: &Snapshot) -> Result<()> {
        if snapshot.is_inside_package() {
            return Err(inside_package().in_file(self.hub.folder.to_string()));
        }
        let others: Vec<_> = snapshot.paths().filter(|path| !is_added_by_copying(path)).take(3).collect();
        if snapshot.holds_package() || others.is_empty() {
            return Ok(());
        }
        let advice = "a push replaces only a package, so choose another repository or a new folder in this one";
        Err(self.refusal(format!("holds other files, such as {}; {advice}", listed(others))))
    }

    /// What must change for the folder to hold the package.
    fn changes<'a>(&self, snapshot: &'a Snapshot, upload: &'a Upload) -> Result<Changes<'a>> {
        let mut added = Vec::new();
        for path in upload.paths() {
            if !snapshot.has_same(upload, path)? {
                added.push(path);
            }
        }
        let card = self.new_card(snapshot, upload)?;
        added.extend(card.as_ref().map(|_| CARD));
        let was_listed = |path: &&str| snapshot.list.as_ref().is_some_and(|list| list.digest_of(path).is_some());
        let removed = other_files(snapshot, upload).filter(was_listed).collect();
        Ok(Changes { upload, added, card, removed })
    }

    /// The card to commit beside the package, unless the one that is there is to stay.
    fn new_card(&self, snapshot: &Snapshot, upload: &Upload) -> Result<Option<Bytes>> {
        if upload.list.digest_of(CARD).is_some() {
            return Ok(None);
        }
        let is_users = |card: &Vec<u8>| !card::is_generated(&String::from_utf8_lossy(card));
        let local = upload.reader.files().read_start(CARD, limits::LIST_BYTES.value()?)?;
        let on_hub = snapshot.read(CARD)?;
        let card = match local.filter(is_users) {
            Some(card) => card,
            None if on_hub.as_ref().is_some_and(is_users) => return Ok(None),
            None => card::generate(&upload.reader, &hex::encode(upload.digest()), &self.hub.folder)?.into_bytes(),
        };
        Ok((on_hub.as_ref() != Some(&card)).then(|| card.into()))
    }
}

/// The folder's files that are not the package's. A README and `.gitattributes` serve the repository.
fn other_files<'a>(snapshot: &'a Snapshot, upload: &Upload) -> impl Iterator<Item = &'a str> {
    let is_own = |path: &str| path == PACKAGE_DIGEST || upload.list.digest_of(path).is_some();
    snapshot.paths().filter(move |path| !is_own(path) && !is_added_by_copying(path))
}

/// Notes on what the folder holds beside the package.
fn note_differences(snapshot: &Snapshot, upload: &Upload) -> Result<Vec<Notice>> {
    let mut notes = Vec::new();
    let others: Vec<_> = other_files(snapshot, upload).collect();
    if !others.is_empty() {
        let consequence = "its address is not affected, but a copy that the Hub's client makes will fail its checksum";
        let files = counted(others.len(), "file");
        let message = format!("the Hub has {files} beside the package ({}); {consequence}", listed(others));
        notes.push(Notice::new(Note::HubDiffers, message));
    }
    let text = snapshot.read(CARD)?.unwrap_or_default();
    if card::gives_other_digest(&String::from_utf8_lossy(&text), &hex::encode(upload.digest())) {
        notes.push(Notice::new(Note::HubDiffers, "the card was edited, so it is kept; it gives an earlier digest"));
    }
    Ok(notes)
}

/// Who can read a repository on the Hub.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Visibility {
    Private,
    Public,
}
