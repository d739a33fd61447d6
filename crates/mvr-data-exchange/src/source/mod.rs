//! Readers of the files that users bring. They know syntax, and nothing about packages.

pub(crate) mod cells;
pub(crate) mod columnar;
pub(crate) mod delimited;
mod ipc;
pub(crate) mod json;
pub(crate) mod lines;
pub(crate) mod lists;
pub(crate) mod names;
pub(crate) mod npy;
pub(crate) mod paths;
pub(crate) mod record;
pub(crate) mod trec;
mod values;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use mvr_data::internal::errors::InFile;
use mvr_data::{Error, Result};

use columnar::Columnar;
use lines::Lines;

/// A file, told by how it begins.
pub(crate) enum Source {
    Text(Lines),
    Columnar(Columnar),
    Npy(File),
    Npz(File),
}

impl Source {
    /// Opens the file once, so that text may come from a pipe.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::invalid("is a folder, where a file is needed").in_file(path));
        }
        let mut file = BufReader::new(File::open(path).in_file(path)?);
        let start = file.fill_buf().in_file(path)?;
        let refusal = match start {
            [0x1f, 0x8b, ..] => return Ok(Self::text(flate2::bufread::MultiGzDecoder::new(file), path)),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => return Ok(Self::Npy(file.into_inner())),
            [b'P', b'K', 3 | 5, 4 | 6, ..] => return Ok(Self::Npz(file.into_inner())),
            [0x80, 2..=5, ..] => "is a pickle, which is never loaded because it can run code; save it as npy or JSON",
            _ if start.starts_with(b"version https://git-lfs") => "is a Git LFS pointer; run `git lfs pull`",
            _ if Columnar::begins(start) => return Columnar::open(file.get_ref(), path).map(Self::Columnar),
            _ => return Ok(Self::text(file, path)),
        };
        Err(Error::invalid(refusal).in_file(path))
    }

    fn text(bytes: impl Read + Send + 'static, path: &Path) -> Self {
        Self::Text(Lines::new(bytes, path))
    }

    /// The error for a file of a kind that cannot serve as `wanted`.
    pub(crate) fn unfit(&self, path: &Path, wanted: &str) -> Error {
        let found = match self {
            Self::Text(_) => "text",
            Self::Columnar(_) => "a Parquet or Arrow table",
            Self::Npy(_) => "a NumPy array",
            Self::Npz(_) => "a zip archive, such as a workbook or an npz file",
        };
        Error::invalid(format!("is {found}, and must be {wanted}")).in_file(path)
    }
}
