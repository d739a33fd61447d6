//! A verified package that is being pushed.

use bytes::Bytes;
use mvr_data::checksum::{FileList, VerifiedFiles, digest_line, sha256};
use mvr_data::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST};
use mvr_data::{DataReader, Error, ErrorKind, Note, Notice, Report, Result, RuleCode, spelling};

/// Past this size, looking up an object by address is slow without an index.
const LARGE_PACKAGE_BYTES: u64 = 1 << 30;

/// A package that was verified, with the digests of its files.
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
        if !files.verifies_reads() && VerifiedFiles::of(files)?.list.package_digest() != list.package_digest() {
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

    /// The paths of all files, including `package.sha256`.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(|(path, _)| path).chain([PACKAGE_DIGEST])
    }

    /// A file's bytes. They are mapped, so they change if the file does.
    pub(crate) fn content(&self, path: &str) -> Result<Bytes> {
        if path == PACKAGE_DIGEST {
            return Ok(digest_line(&self.digest()).into());
        }
        let file = self.reader.files().open(path)?;
        Ok(Bytes::from_owner(file.read_range(0..file.length())?))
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

    pub(crate) fn total_bytes(&self) -> Option<u64> {
        self.paths().filter(|path| *path != PACKAGE_DIGEST).map(|path| self.reader.files().length_hint(path)).sum()
    }
}

pub(crate) fn inside_package() -> Error {
    let message = "is inside another package, whose checksum it would break; choose another place";
    Error::new(ErrorKind::AlreadyExists, message)
}
