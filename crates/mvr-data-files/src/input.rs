//! A file to read: on disk, or in a zip archive.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use mvr_data::error::InFile;
use mvr_data::{Error, Result, limits};
use zip::ZipArchive;

use super::Source;
use crate::arrays::zip_error;

/// The default limit on unpacked size over archive size. Real data compresses far less than this.
const LARGEST_RATIO: u64 = 200;

/// The limit on what an archive of this size may unpack to.
pub fn unpacked_limit(archive_bytes: u64) -> limits::Limit {
    limits::UNPACKED_BYTES.at_least(archive_bytes.saturating_mul(LARGEST_RATIO))
}

/// A file to read: on disk, or in a zip archive.
#[derive(Debug, Clone)]
pub struct Input {
    /// The path that messages show. For a member of an archive, it is the archive's path and then the member's name.
    pub path: PathBuf,
    /// The archive, and the member's position in it.
    member: Option<(PathBuf, usize)>,
}

impl Input {
    /// A file or folder on disk.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), member: None }
    }

    /// Lists the files in a zip archive, each with its name there. They are read in place, and never unpacked.
    pub fn members_of_zip(path: &Path) -> Result<Vec<(String, Self)>> {
        let list = || {
            let mut zip = open_zip(path)?;
            if zip.has_duplicate_names() {
                return Err(Error::invalid("has two files with the same name"));
            }
            let limit = unpacked_limit(path.metadata()?.len());
            let mut total_bytes = 0u64;
            let mut members = Vec::new();
            for index in 0..zip.len() {
                let name = zip.name_for_index(index).transpose().map_err(zip_error)?.unwrap_or_default().into_owned();
                total_bytes = total_bytes.saturating_add(zip.by_index_raw(index).map_err(zip_error)?.size());
                limit.check(total_bytes, "its unpacked size in bytes")?;
                if !name.ends_with('/') {
                    let full_name = path.join(name.trim_start_matches('/'));
                    members.push((name, Self { path: full_name, member: Some((path.into(), index)) }));
                }
            }
            Ok(members)
        };
        list().in_file(path)
    }

    /// Whether this is a folder on disk.
    pub fn is_folder(&self) -> bool {
        self.member.is_none() && self.path.is_dir()
    }

    /// Opens the file, and calls `read` with it.
    pub fn read<T>(&self, read: impl FnOnce(Source<'_>) -> Result<T>) -> Result<T> {
        let Some((archive, index)) = &self.member else { return read(Source::open(&self.path)?) };
        let mut zip = open_zip(archive).in_file(archive)?;
        let member = zip.by_index(*index).map_err(zip_error).in_file(&self.path)?;
        // One byte more, so that the end is reached and the CRC is checked.
        let left = member.size().saturating_add(1);
        read(Source::from_stream(ExactMember { bytes: member, left }, &self.path)?)
    }
}

fn open_zip(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path)?)).map_err(zip_error)
}

/// Fails if a member is longer than its archive declares, since the limit was checked against that.
struct ExactMember<R> {
    bytes: R,
    left: u64,
}

impl<R: std::io::Read> std::io::Read for ExactMember<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.left = self.left.saturating_sub(length as u64);
        if self.left == 0 {
            return Err(Error::invalid("is longer than its archive declares").into());
        }
        Ok(length)
    }
}
