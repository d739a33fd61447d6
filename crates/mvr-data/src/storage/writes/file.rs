//! Creating and removing files and folders.

use std::fs::{self, File};
use std::io::{self, BufWriter, IntoInnerError, Write};
use std::os::fd::IntoRawFd;
use std::path::{Path, PathBuf};

use super::step::{Step, step};
use crate::error::{InFile, Result};

/// A new file. Its errors name it. It is whole only once [`Self::close`] has succeeded.
#[derive(Debug)]
pub struct NewFile {
    /// Empty once it is closed.
    file: Option<File>,
    path: PathBuf,
}

impl NewFile {
    /// Creates a file that must not exist yet.
    pub fn create(path: &Path) -> Result<Self> {
        let file = step(Step::Create, path, || File::create_new(path)).in_file(path)?;
        Ok(Self { file: Some(file), path: path.into() })
    }

    /// Closes the file. NFS and object stores report a failed write only now, and dropping the file would lose that
    /// error.
    pub fn close(&mut self) -> Result<()> {
        let Some(file) = self.file.take() else { return Ok(()) };
        step(Step::Close, &self.path, || close(file)).in_file(&self.path)
    }

    /// Writes what `buffered` still holds, and closes its file.
    pub fn close_buffered(buffered: BufWriter<Self>) -> Result<()> {
        buffered.into_inner().map_err(IntoInnerError::into_error)?.close()
    }
}

#[allow(unsafe_code)]
fn close(file: File) -> io::Result<()> {
    // SAFETY: `file` gives up its descriptor, so nothing uses or closes that again.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let file = self.file.as_mut().ok_or_else(|| io::Error::from_raw_os_error(libc::EBADF))?;
        match step(Step::Write, &self.path, || file.write(bytes)) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => Err(error).in_file(&self.path)?,
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a whole new file, without syncing it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = NewFile::create(path)?;
    file.write_all(bytes)?;
    file.close()
}

/// Gives a file a second name, or copies it where the file system has no hard links.
pub(crate) fn link(from: &Path, to: &Path) -> Result<()> {
    // File systems refuse a link with many different errors. If it was any other trouble, the copy meets it too.
    let is_linked = step(Step::Create, to, || Ok(fs::hard_link(from, to).is_ok())).in_file(to)?;
    if is_linked {
        return Ok(());
    }
    // Not `fs::copy`, which also sets permissions. Object stores refuse that.
    let mut original = File::open(from).in_file(from)?;
    let mut copy = BufWriter::with_capacity(1 << 20, NewFile::create(to)?);
    io::copy(&mut original, &mut copy).in_file(from)?;
    NewFile::close_buffered(copy)
}

/// Gives a new file the bytes of another without writing them. False if the file system cannot.
///
/// A clone is a file of its own. A hard link is not, so it is made read-only: a program that wrote into it would change
/// both packages. Replacing or removing either name leaves the other as it is.
pub(crate) fn share(from: &Path, to: &Path) -> Result<bool> {
    let link_read_only = || {
        let mut permissions = fs::metadata(from)?.permissions();
        permissions.set_readonly(true);
        fs::hard_link(from, to)?;
        fs::set_permissions(to, permissions).inspect_err(|_| drop(fs::remove_file(to)))
    };
    step(Step::Create, to, || Ok(reflink_copy::reflink(from, to).or_else(|_| link_read_only()).is_ok())).in_file(to)
}

/// Creates a folder and its missing parents.
pub fn create_folder(path: &Path) -> Result<()> {
    step(Step::Create, path, || fs::create_dir_all(path)).in_file(path)
}

/// Creates a folder in `parent` whose name starts with `prefix`.
pub(crate) fn create_unique_folder(parent: &Path, prefix: &str) -> Result<PathBuf> {
    let create = || tempfile::Builder::new().prefix(prefix).make_in(parent, |path| fs::create_dir(path));
    let temporary = step(Step::Create, parent, create).in_file(parent)?;
    let ((), path) = temporary.keep().map_err(io::Error::from)?;
    Ok(path)
}

/// Removes a file, if it is there.
pub fn remove_file(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error).in_file(path),
        _ => Ok(()),
    }
}

/// Removes a folder with all that it holds. On NFS, that fails while a file in it is open or mapped.
pub fn remove_folder(path: &Path) -> Result<()> {
    step(Step::RemoveFolder, path, || fs::remove_dir_all(path)).in_file(path)
}

/// The bytes that can still be written to the file system that holds `folder`, if it says.
pub fn free_bytes(folder: &Path) -> Option<u64> {
    let space = rustix::fs::statvfs(folder).ok()?;
    // Some FUSE file systems report a size of zero.
    (space.f_blocks > 0).then(|| space.f_bavail.saturating_mul(space.f_frsize))
}
