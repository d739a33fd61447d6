//! A package in a local folder. Nothing here blocks on a special file, or follows a link except to a Hub cache's blob.

use std::fs::{self, File, FileType};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{CWD, Mode, OFlags};
use rustix::io::Errno;

use super::hub_cache::HubBlobs;
use super::scheme::not_local;
use super::traits::not_a_file;
use super::{Entry, EntryKind, FileHandle, FileStream, Metadata, Stamp, Storage, StreamOpener, map_file, unsafe_link};
use crate::error::{Error, InFile, Result};

#[derive(Debug)]
pub(super) struct LocalStorage {
    /// Absolute, and without links.
    root: PathBuf,
    pub(super) blobs: HubBlobs,
}

impl LocalStorage {
    pub(super) fn new(root: &Path) -> Result<Self> {
        let canonical = root.canonicalize().in_file(root).map_err(|error| not_local(root).unwrap_or(error))?;
        if !canonical.metadata().in_file(root)?.is_dir() {
            return Err(Error::invalid("a package is a folder; unpack an archive first").in_file(root));
        }
        Ok(Self { blobs: HubBlobs::of_folder(&canonical), root: canonical })
    }

    /// Opens `name` in `folder`, and returns its length too. `path` is the same file, for messages.
    fn open_file(&self, folder: BorrowedFd<'_>, name: &Path, path: &str) -> Result<(File, u64)> {
        let failed = |error: io::Error| Error::from(error).in_file(self.root.join(path));
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = match rustix::fs::openat(folder, name, flags, Mode::empty()) {
            Ok(descriptor) => File::from(descriptor),
            Err(Errno::LOOP) => {
                let link = self.root.join(path);
                let blob = self.blobs.target_of(&link).ok_or_else(|| unsafe_link(&link))?;
                File::from(rustix::fs::open(blob, flags, Mode::empty()).map_err(|errno| failed(errno.into()))?)
            }
            Err(errno) => return Err(failed(errno.into())),
        };
        let metadata = file.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(not_a_file(&self.root.join(path)));
        }
        Ok((file, metadata.len()))
    }
}

impl From<FileType> for EntryKind {
    fn from(file_type: FileType) -> Self {
        if file_type.is_file() {
            Self::File
        } else if file_type.is_dir() {
            Self::Folder
        } else if file_type.is_symlink() {
            Self::Link
        } else {
            Self::Special
        }
    }
}

impl Storage for LocalStorage {
    fn root(&self) -> &Path {
        &self.root
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let path = self.root.join(folder);
        let mut entries = Vec::new();
        for entry in path.read_dir().in_file(&path)? {
            let entry = entry.in_file(&path)?;
            let mut kind = entry.file_type().in_file(&path)?.into();
            if kind == EntryKind::Link && self.blobs.target_of(&entry.path()).is_some() {
                kind = EntryKind::File;
            }
            entries.push(Entry { name: entry.file_name(), kind });
        }
        Ok(entries)
    }

    fn metadata(&self, path: &str) -> Result<Option<Metadata>> {
        let mut reached = self.root.clone();
        let mut found = None;
        for part in path.split('/') {
            reached.push(part);
            match fs::symlink_metadata(&reached) {
                Ok(metadata) if metadata.is_symlink() => {
                    let blob = self.blobs.target_of(&reached).ok_or_else(|| unsafe_link(&reached))?;
                    found = Some(blob.metadata().in_file(&reached)?);
                }
                Ok(metadata) => found = Some(metadata),
                Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                    return Ok(None);
                }
                Err(error) => return Err(error).in_file(&reached),
            }
        }
        Ok(found.map(|found| Metadata { kind: found.file_type().into(), length: Some(found.len()) }))
    }

    fn stamp(&self, path: &str) -> Option<Stamp> {
        fs::metadata(self.root.join(path)).ok().map(|file| Stamp::of(&file))
    }

    fn open(&self, path: &str) -> Result<Arc<dyn FileHandle>> {
        let absolute = self.root.join(path);
        let (file, _) = self.open_file(CWD, &absolute, path)?;
        Ok(Arc::new(map_file(&file).in_file(&absolute)?))
    }

    /// Reads without a map, which would cost a page fault for every few kilobytes and count as the process's memory.
    fn stream(&self, path: &str) -> Result<FileStream> {
        let (file, length) = self.open_file(CWD, &self.root.join(path), path)?;
        Ok(FileStream { reader: Box::new(file), length })
    }

    /// Keeps the last file's folder open. For a small payload, looking the folder up costs as much as reading.
    fn stream_opener(&self) -> StreamOpener<'_> {
        let mut last_folder: Option<(String, File)> = None;
        Box::new(move |path| {
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
            let (_, descriptor) = match &mut last_folder {
                Some(last) if last.0 == folder => last,
                other => {
                    // The final slash makes it an error, and not a wait, if the folder has become a pipe.
                    let absolute = self.root.join(folder).join("");
                    other.insert((folder.to_owned(), File::open(&absolute).in_file(&absolute)?))
                }
            };
            let (file, length) = self.open_file(descriptor.as_fd(), Path::new(name), path)?;
            Ok(FileStream { reader: Box::new(file), length })
        })
    }
}
