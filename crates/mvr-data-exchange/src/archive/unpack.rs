//! Unpacks an archive that is not trusted.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::io::{BufWriter, Read};
use std::path::{Path, PathBuf};

use mvr_data::checksum::Tree;
use mvr_data::error::InFile;
use mvr_data::format::names::{MANIFEST, is_finder_file, is_sealable};
use mvr_data::index::KeyIndex;
use mvr_data::storage::writes::NewFile;
use mvr_data::storage::{PackageFiles, Staging, writes};
use mvr_data::text::quoted;
use mvr_data::{Checksum, Error, ErrorKind, PackageSource, Result, progress};
use mvr_data_files::output::create_with_parents;
use mvr_data_files::unpacked_limit;

use crate::Report;

/// The limit on one member's headers, which the tar reader holds in memory.
const HEADER_BYTES: u64 = 1 << 20;

/// Unpacks a `.tar.zst` archive into a new folder, once its checksum holds.
pub fn unpack(archive: impl AsRef<Path>, out: impl AsRef<Path>) -> Result<Report> {
    let archive = archive.as_ref();
    let out = out.as_ref();
    let file = File::open(archive).in_file(archive)?;
    let staging = Staging::new(out)?;
    let extracted = staging.scratch("members");
    writes::create_folder(&extracted)?;
    extract(file, &extracted).in_file(archive)?;
    writes::rename(&package_root(&extracted)?, staging.path())?;
    let files = PackageFiles::local(staging.path())?;
    let report = clean_and_verify(&files, out).map_err(|error| {
        let Some(code) = error.code() else { return error };
        let member = files.path_in(&error);
        Error::broken(code, format!("{member} {}", error.message()).trim_start()).in_file(archive)
    })?;
    staging.publish()?;
    Ok(report)
}

/// Removes the files that copying added before the archive was made, and verifies the rest.
fn clean_and_verify(files: &PackageFiles, out: &Path) -> Result<Report> {
    let tree = Tree::of_package(files)?;
    for unlisted in &tree.unlisted {
        writes::remove_file(&files.full_name(unlisted))?;
        // Only files make folders here, so an empty one held nothing but unlisted files.
        let folders = Path::new(&**unlisted).ancestors().skip(1).filter(|folder| *folder != Path::new(""));
        // Removing a folder fails if it is not empty, and then it is meant to stay.
        let _ = folders.map(|folder| files.root().join(folder)).try_for_each(std::fs::remove_dir);
    }
    Checksum::verify(files)?;
    Report::of(&files.to_reader()?, out, Vec::from_iter(tree.unlisted_warning()))
}

/// Finds the package: the only top-level folder if that holds the manifest, as after `tar -cf ARCHIVE FOLDER`, or else
/// `extracted` itself.
fn package_root(extracted: &Path) -> Result<PathBuf> {
    let mut entries = extracted.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !is_finder_file(&entry.file_name().to_string_lossy()));
    Ok(match &entries[..] {
        [only] if only.path().join(MANIFEST).is_file() => only.path(),
        _ => extracted.into(),
    })
}

/// Fails once more bytes are read than `budget` allows. The caller sets the budget anew for each header and file.
struct BudgetedReader<'a, R> {
    inner: R,
    budget: &'a Cell<u64>,
}

impl<R: Read> Read for BudgetedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let Some(left) = self.budget.get().checked_sub(length as u64) else {
            return Err(Error::invalid("holds over a megabyte of headers or padding in one place").into());
        };
        self.budget.set(left);
        Ok(length)
    }
}

fn unreadable(error: io::Error) -> Error {
    match Error::from_decoder(error) {
        error if error.kind() == ErrorKind::InvalidInput => error.within("cannot be read as .tar.zst"),
        error => error,
    }
}

fn extract(file: File, folder: &Path) -> Result<()> {
    let size = file.metadata()?.len();
    progress::begin("unpacking", "bytes", Some(size));
    let limit = unpacked_limit(size);
    let budget = Cell::new(HEADER_BYTES);
    let decoder = zstd::Decoder::new(ProgressReader(file))?;
    let mut archive = tar::Archive::new(BudgetedReader { inner: decoder, budget: &budget });
    let mut names = KeyIndex::default();
    let mut total = 0u64;
    for entry in archive.entries().map_err(unreadable)? {
        let mut entry = entry.map_err(unreadable)?;
        progress::check_cancelled()?;
        let name = member_name(&entry)?;
        total = total.saturating_add(charged_bytes(name.as_deref().unwrap_or_default(), entry.size()));
        limit.check(total, "its unpacked size in bytes")?;
        if let Some(name) = name {
            let refuse = |cause: &str| Error::invalid(format!("the member {} {cause}", quoted(&name)));
            if names.insert(name.as_bytes())?.is_some() {
                return Err(refuse("occurs twice"));
            }
            budget.set(entry.size());
            let path = folder.join(&name);
            let created = create_with_parents(&path).map_err(|error| {
                let clashes = error.kind() == ErrorKind::AlreadyExists || path.ancestors().skip(1).any(Path::is_file);
                if clashes { refuse("is both a file and a folder") } else { error }
            })?;
            let mut copy = BufWriter::with_capacity(entry.size().clamp(1, 1 << 20) as usize, created);
            if io::copy(&mut entry, &mut copy).map_err(unreadable)? != entry.size() {
                return Err(refuse("is cut short"));
            }
            NewFile::close_buffered(copy)?;
        }
        budget.set(HEADER_BYTES);
    }
    // Zstandard's own checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(unreadable)?;
    Ok(())
}

/// The path of a file to write. `None` for a folder, which is made when a file needs it.
fn member_name(entry: &tar::Entry<'_, impl Read>) -> Result<Option<String>> {
    let bytes = entry.path_bytes();
    let kind = entry.header().entry_type();
    let written = String::from_utf8_lossy(&bytes);
    let name = written.trim_start_matches("./").trim_end_matches('/');
    let is_root = kind.is_dir() && matches!(&*written, "." | "./");
    if is_root || kind.is_pax_global_extensions() {
        return Ok(None);
    }
    let cause = if kind.is_symlink() || kind.is_hard_link() {
        "is a link"
    } else if !kind.is_file() && !kind.is_dir() {
        "is a special file"
    } else if std::str::from_utf8(&bytes).is_err() || !is_sealable(name) {
        "leaves the target folder, or has a name that no package can hold"
    } else if kind.is_dir() {
        return Ok(None);
    } else {
        return Ok(Some(name.into()));
    };
    Err(Error::invalid(format!("the member {} {cause}", quoted(&written))))
}

/// What a file or folder takes on disk, however small it is.
const BLOCK_BYTES: u64 = 4096;

/// The bytes that a member counts towards the limit.
pub(super) fn charged_bytes(name: &str, size: u64) -> u64 {
    // A deep path may create many folders, so each level past the third is charged a block.
    let extra_folders = name.matches('/').count().saturating_sub(3) as u64;
    size.max(BLOCK_BYTES).saturating_add(extra_folders * BLOCK_BYTES)
}

/// Reports the bytes that are read as progress, and fails when the work is cancelled.
pub(super) struct ProgressReader<R>(pub(super) R);

impl<R: Read> Read for ProgressReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        progress::advance(length as u64)?;
        Ok(length)
    }
}
