//! What the place that holds a package must offer.

use std::ffi::OsString;
use std::fmt::Debug;
use std::io::{self, Read};
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use arrow_buffer::Buffer;

use super::Stamp;
use crate::error::{Error, Result, RuleCode};
use crate::format::names::Digest;

/// Read access to the files of one package. Paths are relative to the package's root, with `/` between their parts.
///
/// A symbolic link is never followed. Each error names its file, as [`Self::root`] joined with the path.
pub trait Storage: Debug + Send + Sync + RefUnwindSafe {
    /// What users call the package. For a local one, it is the folder's absolute path.
    fn root(&self) -> &Path;

    /// A folder's entries, in any order. The empty path is the root.
    fn list(&self, folder: &Path) -> Result<Vec<Entry>>;

    /// What is at `path`, if anything. A link there, or on the way there, is a `link-unsafe` error.
    fn metadata(&self, path: &str) -> Result<Option<Metadata>>;

    /// Opens a file for random access. The caller has found it with [`Self::list`] or [`Self::metadata`].
    fn open(&self, path: &str) -> Result<Arc<dyn FileHandle>>;

    /// Opens such a file to be read once, from start to end.
    fn stream(&self, path: &str) -> Result<FileStream> {
        let file = self.open(path)?;
        let length = file.length();
        Ok(FileStream { reader: Box::new(io::Cursor::new(file.read_range(0..length)?)), length })
    }

    /// [`Self::stream`] for a caller that opens many files in sorted order, which a storage may do more cheaply.
    fn stream_opener(&self) -> StreamOpener<'_> {
        Box::new(|path| self.stream(path))
    }

    /// For a package on a server, the address that opens the same bytes again. It holds no secret.
    ///
    /// Such a storage checks each file against the package digest as it fetches it.
    fn pinned_address(&self) -> Option<String> {
        None
    }

    /// Whether each file, or part of one, is checked against the package digest before it is given.
    fn verifies_reads(&self) -> bool {
        self.pinned_address().is_some()
    }

    /// For a package on a server, the same package as the server has it now, whatever the cache holds.
    fn bypassing_cache(&self) -> Result<Option<Arc<dyn Storage>>> {
        Ok(None)
    }

    /// What tells this version of a file from any other, if the storage knows.
    fn stamp(&self, _path: &str) -> Option<Stamp> {
        None
    }

    /// The bytes of a file in `range`, whose SHA-256 is `digest`. A server need not send the rest of the file.
    fn read_part(&self, path: &str, range: Range<u64>, _digest: &Digest) -> Result<Buffer> {
        let file = self.open(path)?;
        if range.end > file.length() {
            let message = "is shorter than the package's index says";
            return Err(Error::broken(RuleCode::IndexInvalid, message).in_file(self.root().join(path)));
        }
        file.read_range(range)
    }

    /// Whether [`Self::read_part`] would give the part with this digest without asking a server.
    fn has_part(&self, _path: &str, _digest: &Digest) -> bool {
        true
    }

    /// Says which files the caller will open next, in order, so that the first few can be fetched meanwhile.
    fn read_ahead(&self, _upcoming: &mut dyn Iterator<Item = &str>) {}
}

/// Opens one file after another.
pub type StreamOpener<'a> = Box<dyn FnMut(&str) -> Result<FileStream> + 'a>;

/// An open file. Tens of thousands may be held at once, so it should not keep a file descriptor.
pub trait FileHandle: Debug + Send + Sync + RefUnwindSafe {
    /// The file's length in bytes.
    fn length(&self) -> u64;

    /// The bytes in `range`, which must lie within the file. The buffer outlives the handle.
    fn read_range(&self, range: Range<u64>) -> Result<Buffer>;
}

/// A mapped file or one in memory. A range is a slice of it, so nothing is copied.
impl FileHandle for Buffer {
    fn length(&self) -> u64 {
        self.len() as u64
    }

    fn read_range(&self, range: Range<u64>) -> Result<Buffer> {
        Ok(self.slice_with_length(range.start as usize, (range.end - range.start) as usize))
    }
}

/// A file that is read from start to end.
pub struct FileStream {
    /// The file's bytes.
    pub reader: Box<dyn Read + Send>,
    /// Its length when it was opened.
    pub length: u64,
}

impl Read for FileStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

/// One name in a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// The name, which need not be UTF-8.
    pub name: OsString,
    /// What it names.
    pub kind: EntryKind,
}

/// What a name in a folder stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A symbolic link.
    Link,
    /// A pipe, a socket or a device.
    Special,
}

/// What is known of a path without opening it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Metadata {
    /// What it is.
    pub kind: EntryKind,
    /// A file's length in bytes. A package on a server does not know it before the file is fetched.
    pub length: Option<u64>,
}

pub(crate) fn unsafe_link(path: &Path) -> Error {
    Error::broken(RuleCode::LinkUnsafe, "is a symbolic link; replace it with a copy of its target").in_file(path)
}

pub(super) fn not_a_file(path: &Path) -> Error {
    Error::invalid("is not a regular file").in_file(path)
}
