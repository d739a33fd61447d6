//! Uploads a package.

use mvr_data::options;
use std::path::Path;

use arrow_buffer::Buffer;
use bytes::Bytes;
use mvr_data::Report;
use mvr_data::checksum::{FileList, VerifiedFiles, sha256};
use mvr_data::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST};
use mvr_data::{DataReader, Error, ErrorKind, Note, Notice, PackageSource, Result, RuleCode};
use mvr_data::{progress, spelling};

use crate::address::{Address, Place};
use crate::read::digest_line;
use crate::{cloud, hub};

/// Past this size, a package without an index is slow to look into from afar.
const LARGE_PACKAGE_BYTES: u64 = 1 << 30;

options! {
    /// How a package is pushed.
    #[derive(Debug, Clone)]
    pub struct PushOptions {
        /// Stop if the repository on the Hub exists and is public. A new one is private anyway, unless `public` is given.
        pub private: bool,
        /// Create the repository on the Hub as public. If it exists and is private, stop.
        pub public: bool,
    }
}

/// What only a push has to say.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Pushed {
    /// The address that stands for exactly this package. It is the one to cite.
    pub address: String,
}

/// Who can read a repository on the Hub.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Visibility {
    Private,
    Public,
}

impl PushOptions {
    /// What the user has asked for, if anything.
    fn visibility(&self) -> Result<Option<Visibility>> {
        match (self.private, self.public) {
            (true, true) => {
                let [private, public] = ["private", "public"].map(spelling::switch);
                Err(Error::invalid(format!("give either {private} or {public}")))
            }
            (true, false) => Ok(Some(Visibility::Private)),
            (false, true) => Ok(Some(Visibility::Public)),
            (false, false) => Ok(None),
        }
    }
}

/// Verifies a package and uploads it to the Hub or a bucket.
///
/// Readers see nothing until the upload is whole. In a bucket it never replaces another package; on the Hub it is one
/// commit. If the call fails or is killed, the same call resumes it, and uploads no finished file again.
pub fn push(package: impl PackageSource, address: impl AsRef<Path>, options: &PushOptions) -> Result<Report<Pushed>> {
    let forms = "a package is pushed to hf://datasets/OWNER/NAME, s3://BUCKET/PREFIX, gs://… or az://…";
    let address = Address::parse(address.as_ref())?;
    let mut address = address
        .ok_or_else(|| Error::invalid(format!("{forms}; {} copies it to a local folder", spelling::command("pull"))))?;
    let mut warnings = Vec::new();
    let upload = match &mut address.place {
        Place::Hub(folder) => {
            let destination = hub::Destination::new(folder, options.visibility()?)?;
            let upload = Upload::verify(package.to_reader()?, address.pin, &mut warnings)?;
            folder.revision = Some(destination.push(&upload, &mut warnings)?);
            upload
        }
        Place::Bucket(folder) => {
            if let Some(visibility) = options.visibility()? {
                let option = spelling::switch(&visibility.to_string());
                return Err(Error::invalid(format!(
                    "{option} is for the Hub; a bucket's own policy says who can read"
                )));
            }
            let bucket = cloud::Bucket::connect(folder)?;
            let upload = Upload::verify(package.to_reader()?, address.pin, &mut warnings)?;
            cloud::push(&upload, bucket, &address)?;
            upload
        }
        Place::Web(_) => return Err(Error::invalid(format!("a web server can only be read; {forms}"))),
    };
    let report = Report::of(&upload.reader, Path::new(&address.to_string()), warnings)?;
    Ok(report.with(Pushed { address: address.pinned_to(&upload.digest()) }))
}

pub(crate) fn inside_package() -> Error {
    Error::new(
        ErrorKind::AlreadyExists,
        "is inside another package, whose checksum it would break; choose another place",
    )
}

/// A verified package on its way up.
pub(crate) struct Upload {
    pub(crate) reader: DataReader,
    pub(crate) list: FileList,
}

impl Upload {
    pub(crate) fn verify(reader: DataReader, pin: Option<Digest>, warnings: &mut Vec<Notice>) -> Result<Self> {
        reader.require_complete()?;
        let files = reader.files();
        let refresh = spelling::either("`mvrdata checksum --refresh`", "Checksum.refresh()");
        let Some(list) = FileList::read(files)? else {
            let message = format!(
                "is absent, and an address needs it; make an empty file of that name, and {refresh} fills it in, \
                 under a new digest"
            );
            return Err(Error::refused(RuleCode::ChecksumMissing, message).in_file(files.full_name(FILE_LIST)));
        };
        // Files from a server are checked as they are read.
        if !files.is_remote() && VerifiedFiles::of(files)?.list.package_digest() != list.package_digest() {
            let message = format!("is out of date, and an address needs it; {refresh} renews it, under a new digest");
            return Err(Error::refused(RuleCode::ChecksumInvalid, message).in_file(files.full_name(FILE_LIST)));
        }
        if pin.is_some_and(|pin| pin != list.package_digest()) {
            let message = "has another digest than the address is pinned to; leave out the #sha256=…";
            return Err(Error::invalid(message).in_file(files.root()));
        }
        // What a reader will need must be there before anything is uploaded.
        Report::of(&reader, files.root(), Vec::new())?;

        let upload = Self { reader, list };
        warnings.extend(upload.index_advice()?);
        Ok(upload)
    }

    fn index_advice(&self) -> Result<Option<Notice>> {
        if let Some(warning) = self.reader.index_warning()? {
            return Ok(Some(warning));
        }
        if self.reader.has_index()? || self.total_bytes().is_none_or(|bytes| bytes < LARGE_PACKAGE_BYTES) {
            return Ok(None);
        }
        let index = spelling::command("index");
        let message =
            format!("the package has no index, so a lookup by its address fetches a whole table; {index} adds one");
        Ok(Some(Notice::new(Note::SlowPath, message)))
    }

    pub(crate) fn digest(&self) -> Digest {
        self.list.package_digest()
    }

    /// Every file, `package.sha256` among them.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(|(path, _)| path).chain([PACKAGE_DIGEST])
    }

    /// A file's bytes. They are mapped, so they change if the file does.
    pub(crate) fn content(&self, path: &str) -> Result<Bytes> {
        if path == PACKAGE_DIGEST {
            return Ok(digest_line(&self.digest()).into());
        }
        let file = self.reader.files().open(path)?;
        Ok(Bytes::from_owner(Mapped(file.read_range(0..file.length())?)))
    }

    /// Refuses bytes that are not the file's as it was verified. A server would keep them under the good digest.
    pub(crate) fn require_unchanged(&self, path: &str, content: &[u8]) -> Result<()> {
        if self.list.digest_of(path).is_none_or(|sealed| sha256(content) == *sealed) {
            return Ok(());
        }
        let message = "has changed while the package was pushed; push an intact copy";
        Err(Error::broken(RuleCode::ChecksumMismatch, message).in_file(self.reader.files().full_name(path)))
    }

    /// The bytes to send in one request. They are a copy, so they stay as they were hashed.
    pub(crate) fn checked_copy(&self, path: &str, content: &[u8]) -> Result<Bytes> {
        let copy = Bytes::copy_from_slice(content);
        self.require_unchanged(path, &copy).map(|()| copy)
    }

    fn total_bytes(&self) -> Option<u64> {
        self.paths().filter(|path| *path != PACKAGE_DIGEST).map(|path| self.reader.files().length_hint(path)).sum()
    }

    /// Starts the step of the watched work in which the files go up.
    pub(crate) fn begin_uploading(&self) {
        progress::begin("uploading", "bytes", self.total_bytes());
    }
}

struct Mapped(Buffer);

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        self.0.as_slice()
    }
}
