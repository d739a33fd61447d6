//! What the place that holds a package must offer.

use std::ffi::OsString;
use std::fmt::Debug;
use std::io::{self, Read};
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use arrow_buffer::Buffer;

use rayon::prelude::*;

use super::Stamp;
use crate::error::{Error, Result, RuleCode};
use crate::format::names::Digest;

/// Read access to the files of one package. Implement it to read packages from a place of your own, and open one with
/// [`DataReader::from_storage`](crate::DataReader::from_storage).
///
/// # Contract
///
/// - Paths are relative to the package's root, with `/` between their parts. A folder exists if a file lies below it.
/// - Only [`root`](Self::root), [`list`](Self::list), [`metadata`](Self::metadata) and [`open`](Self::open) are
///   required. The other methods describe the storage, or make it faster.
/// - Any method may be called from many threads at once, and in a child after a fork.
/// - Bytes that were given out never change. They are not trusted: readers validate what they decode, and jobs verify
///   digests unless [`verifies_reads`](Self::verifies_reads) says that the storage does.
/// - A symbolic link is never followed. It is listed as [`EntryKind::Link`], and reading through it is [`unsafe_link`].
/// - An absent file is `Ok(None)` from `metadata`. A failure to find out is an error, never `None`, since readers would
///   take it for damage. Convert an [`io::Error`] with `into`, or your own with [`Error::external`], and name the file
///   with [`Error::in_file`], as the root joined with the path.
///
/// ```
/// use std::collections::{BTreeMap, BTreeSet};
/// use std::path::Path;
/// use std::sync::Arc;
///
/// use mvr_data::arrow_buffer::Buffer;
/// use mvr_data::storage::{Entry, EntryKind, FileHandle, Metadata, Storage};
/// use mvr_data::{DataReader, Error, ErrorKind, Result, TableRole, validate};
///
/// #[derive(Debug)]
/// struct Blobs(BTreeMap<String, Buffer>);
///
/// impl Storage for Blobs {
///     fn root(&self) -> &Path {
///         Path::new("blobs")
///     }
///
///     fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
///         let below = self.0.keys().filter_map(|path| Path::new(path).strip_prefix(folder).ok());
///         let names: BTreeSet<_> = below.filter_map(|path| path.iter().next()).collect();
///         let entry = |name: &std::ffi::OsStr| {
///             let is_file = self.0.contains_key(&*folder.join(name).to_string_lossy());
///             Entry { name: name.into(), kind: if is_file { EntryKind::File } else { EntryKind::Folder } }
///         };
///         Ok(names.into_iter().map(entry).collect())
///     }
///
///     fn metadata(&self, path: &str) -> Result<Option<Metadata>> {
///         if let Some(bytes) = self.0.get(path) {
///             return Ok(Some(Metadata { kind: EntryKind::File, length: Some(bytes.length()) }));
///         }
///         let is_folder = !self.list(Path::new(path))?.is_empty();
///         Ok(is_folder.then_some(Metadata { kind: EntryKind::Folder, length: None }))
///     }
///
///     fn open(&self, path: &str) -> Result<Arc<dyn FileHandle>> {
///         let absent = || Error::new(ErrorKind::NotFound, "is absent").in_file(self.root().join(path));
///         Ok(Arc::new(self.0.get(path).ok_or_else(absent)?.clone()))
///     }
/// }
///
/// # use mvr_data::{DatasetPackage, Manifest, NewComponent};
/// # let folder = tempfile::tempdir()?;
/// # let root = folder.path().join("notes");
/// # let package = DatasetPackage::create(&root, Manifest::raw("notes")?, Default::default())?;
/// # package.base_table().append_object("a", &[NewComponent::text("text", "Tides follow the moon.")])?;
/// # package.finish()?;
/// # let mut blobs = BTreeMap::new();
/// # for file in walkdir::WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.path().is_file()) {
/// #     let path = file.path().strip_prefix(&root).unwrap().to_string_lossy().into_owned();
/// #     blobs.insert(path, Buffer::from(std::fs::read(file.path())?));
/// # }
/// let reader = DataReader::from_storage(Blobs(blobs))?;
/// assert_eq!(reader.object(TableRole::base(), "a")?.text()?, "Tides follow the moon.");
/// assert!(validate(&reader, &Default::default())?.valid);
/// # Ok::<(), Error>(())
/// ```
pub trait Storage: Debug + Send + Sync + RefUnwindSafe {
    /// What users call the package. For a local one, it is the folder's absolute path.
    fn root(&self) -> &Path;

    /// A folder's entries, in any order. The empty path is the root.
    fn list(&self, folder: &Path) -> Result<Vec<Entry>>;

    /// What is at `path`, if anything. A link there, or on the way there, is a `link-unsafe` error.
    fn metadata(&self, path: &str) -> Result<Option<Metadata>>;

    /// Opens a file for random access. The caller has found it with [`Self::list`] or [`Self::metadata`].
    fn open(&self, path: &str) -> Result<Arc<dyn FileHandle>>;

    /// Opens a file to be read once, from start to end.
    fn stream(&self, path: &str) -> Result<FileStream> {
        let file = self.open(path)?;
        let length = file.length();
        Ok(FileStream { reader: Box::new(io::Cursor::new(file.read_range(0..length)?)), length })
    }

    /// Opens many files as streams, in sorted order, which a storage may do more cheaply than one by one.
    fn stream_opener(&self) -> StreamOpener<'_> {
        Box::new(|path| self.stream(path))
    }

    /// For a package on a server, the address that opens the same bytes again. It holds no secret.
    ///
    /// With an address, [`Self::verifies_reads`] and [`Self::reads_are_costly`] are true unless they are overridden.
    fn pinned_address(&self) -> Option<String> {
        None
    }

    /// Whether each file, or part of one, is checked against the package digest before it is given.
    ///
    /// If so, jobs do not verify it again, and lookups read single batches through [`Self::read_part`].
    fn verifies_reads(&self) -> bool {
        self.pinned_address().is_some()
    }

    /// Whether each read takes long, as from a server. If so, nothing is read only for a count or a warning.
    fn reads_are_costly(&self) -> bool {
        self.pinned_address().is_some()
    }

    /// Whether the bytes that are read take room of their own while they are held, as a download does and a map does
    /// not. If so, readers hold fewer at once.
    fn copies_reads(&self) -> bool {
        self.reads_are_costly()
    }

    /// For a package on a server, the same package as the server has it now, whatever the cache holds.
    fn bypassing_cache(&self) -> Result<Option<Arc<dyn Storage>>> {
        Ok(None)
    }

    /// For a package on a server, the same package for a job that reads files more than once. It keeps them until it
    /// is dropped, in `folder` if the cache is too small.
    fn keeping_files(&self, _folder: &Path) -> Option<Arc<dyn Storage>> {
        None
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

    /// The bytes of each part, in order. A server is asked for them together, and for neighbours in one request.
    ///
    /// It is called on a pool of threads, so it may use parallel iterators.
    fn read_parts(&self, parts: &[Part<'_>]) -> Result<Vec<Buffer>> {
        parts.par_iter().map(|part| self.read_part(part.path, part.range.clone(), &part.digest)).collect()
    }

    /// What a part of this length counts against the memory that a reader may hold. A map may count for less.
    fn weight_of_part(&self, length: u64) -> u64 {
        length
    }

    /// Whether [`Self::read_part`] would give the part with this digest without asking a server.
    fn has_part(&self, _path: &str, _digest: &Digest) -> bool {
        true
    }

    /// Says which files the caller will open next, in order, so that the first few can be fetched meanwhile.
    fn read_ahead(&self, _upcoming: &mut dyn Iterator<Item = &str>) {}
}

/// A range of a file's bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part<'a> {
    /// The file.
    pub path: &'a str,
    /// Where the bytes are in it.
    pub range: Range<u64>,
    /// The SHA-256 of those bytes.
    pub digest: Digest,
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
    /// The file's length when it was opened.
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
    /// What the name stands for.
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
    /// What is at the path.
    pub kind: EntryKind,
    /// A file's length in bytes. A package on a server does not know it before the file is fetched.
    pub length: Option<u64>,
}

/// The error for a symbolic link at `path`, or on the way to a file.
pub fn unsafe_link(path: &Path) -> Error {
    Error::broken(RuleCode::LinkUnsafe, "is a symbolic link; replace it with a copy of its target").in_file(path)
}

pub(super) fn not_a_file(path: &Path) -> Error {
    Error::invalid("is not a regular file").in_file(path)
}
