//! Opens a file, decompresses it, and tells its kind from how it begins.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use arrow_buffer::Buffer;
use mimetype_detector::MimeType;
use mvr_data::error::{InFile, guard_decoder};
use mvr_data::limits;
use mvr_data::storage::map_file;
use mvr_data::{Error, Result};

use super::arrays::{Array, Bundle, ann};
use super::columnar::Columnar;
use super::lines::Text;
use super::paths::extension;

/// Enough to tell any kind of file.
const START_BYTES: u64 = 8 << 10;

/// A file, by kind.
pub enum Source<'a> {
    Text(Text<'a>),
    Columnar(Columnar),
    /// One array: npy, fvecs, fbin and the like.
    Array(Array),
    /// big-ann's multi-vector file: a flat matrix, and each object's number of vectors.
    ArrayWithLengths {
        vectors: Array,
        lengths: Array,
    },
    /// Arrays by name: npz or safetensors.
    Bundle(Bundle),
    /// A kind that is never read, as a message describes it.
    Unreadable(String),
}

/// A file's first bytes, and the means to read all of them.
struct Content<'a> {
    start: Vec<u8>,
    rest: Box<dyn Read + 'a>,
    /// Set if the content is this regular file as it lies on disk.
    file: Option<File>,
}

impl<'a> Content<'a> {
    fn new(mut bytes: Box<dyn Read + 'a>, file: Option<File>) -> Result<Self> {
        let mut start = Vec::new();
        bytes.by_ref().take(START_BYTES).read_to_end(&mut start).map_err(Error::from_decoder)?;
        Ok(Self { start, rest: bytes, file })
    }

    fn into_stream(self) -> impl Read + 'a {
        Cursor::new(self.start).chain(self.rest)
    }

    /// Each decoder goes on over joined streams, as `cat a.gz b.gz` and parallel compressors make them.
    fn decompressed(self) -> Result<Self> {
        if is_text(&self.start) {
            return Ok(self);
        }
        let decoder: Box<dyn Read + 'a> = match file_type(&self.start).map_or("", MimeType::extension) {
            ".gz" => Box::new(flate2::read::MultiGzDecoder::new(self.into_stream())),
            ".bz2" => Box::new(bzip2::read::MultiBzDecoder::new(self.into_stream())),
            ".xz" => Box::new(liblzma::read::XzDecoder::new_multi_decoder(self.into_stream())),
            ".zst" => Box::new(zstd::Decoder::new(self.into_stream())?),
            _ => return Ok(self),
        };
        Self::new(decoder, None)
    }

    /// For a format that needs random access. What cannot be mapped is read into memory, within the limit.
    fn into_buffer(self) -> Result<Buffer> {
        if let Some(file) = &self.file {
            return Ok(map_file(file)?);
        }
        let limit = limits::BATCH_BYTES;
        let mut bytes = Vec::new();
        let mut stream = self.into_stream().take(limit.value()?.saturating_add(1));
        stream.read_to_end(&mut bytes).map_err(Error::from_decoder)?;
        limit
            .check(bytes.len() as u64, "it must be held in memory unless it is a plain file, and its size in bytes")?;
        Ok(bytes.into())
    }
}

/// Whether a file that begins so is text in some encoding.
fn is_text(start: &[u8]) -> bool {
    let has_utf16_mark = matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    // The last character may be cut.
    let is_utf8 = std::str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    let has_control_bytes = start.iter().any(|byte| matches!(byte, 0..=8 | 0x0e..=0x19 | 0x1c..=0x1f));
    has_utf16_mark || (!first_line.contains(&0) && (is_utf8 || !has_control_bytes) && !start.starts_with(b"%PDF-"))
}

/// The type of a file that begins so. The detector panics on some damaged headers.
fn file_type(start: &[u8]) -> Option<&'static MimeType> {
    guard_decoder(|| Ok(mimetype_detector::detect(start))).ok()
}

/// Names a kind of file that is not read.
fn describe_binary(start: &[u8]) -> String {
    match file_type(start).filter(|kind| !kind.extension().is_empty() && !kind.mime().starts_with("text/")) {
        Some(kind) => {
            format!("of the type {} ({})", kind.name(), kind.extension().trim_start_matches('.').to_uppercase())
        }
        None => "a binary file of unknown type".into(),
    }
}

impl Source<'static> {
    /// Opens the file once, so that it may be a pipe.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            if metadata.is_dir() {
                return Err(Error::invalid("is a folder, where a file is needed"));
            }
            let regular_file = if metadata.is_file() { Some(file.try_clone()?) } else { None };
            Self::of(Content::new(Box::new(file), regular_file)?, path)
        };
        open().in_file(path)
    }
}

impl<'a> Source<'a> {
    /// Reads a member of an archive. `path` names it in messages.
    pub(crate) fn from_stream(bytes: impl Read + 'a, path: &Path) -> Result<Self> {
        Content::new(Box::new(bytes), None).and_then(|content| Self::of(content, path)).in_file(path)
    }

    fn of(content: Content<'a>, path: &Path) -> Result<Self> {
        if content.start.starts_with(b"version https://git-lfs") {
            return Err(Error::invalid("is a Git LFS pointer; run `git lfs pull`"));
        }
        // These formats begin with a count and no mark, so only their names tell them, and a count can look like a mark.
        let is_named_ann = ann::is_extension(&extension(path));
        let is_named_compressed = path.extension().is_some_and(|last| !last.eq_ignore_ascii_case(extension(path)));
        let content = if is_named_ann && !is_named_compressed { content } else { content.decompressed()? };
        let start = content.start.as_slice();
        Ok(match start {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Array(Array::from_npy(content.into_buffer()?, path)?),
            // A text file may begin with the letters of Parquet's mark, but not with the control byte after them.
            [b'P', b'A', b'R', b'1', 0..=8 | 0x0e..=0x1f, ..] => Self::Columnar(match content.file {
                Some(file) => Columnar::from_parquet_file(file, path)?,
                None => Columnar::from_parquet_bytes(content.into_buffer()?, path)?,
            }),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => {
                Self::Columnar(Columnar::from_arrow(content.into_buffer()?, path)?)
            }
            [b'P', b'K', 3 | 5, 4 | 6, ..] => {
                let description = describe_binary(start);
                Bundle::from_zip(content.into_buffer()?, path, description)?
            }
            // The length of a JSON header, and its start.
            [_, _, _, _, 0, 0, 0, 0, b'{', b'"' | b'}' | b' ' | b'\n', ..] => {
                Self::Bundle(Bundle::from_safetensors(content.into_buffer()?, path)?)
            }
            _ if is_text(start) && !(is_named_ann && start.contains(&0)) => {
                Self::Text(Text::new(content.into_stream(), path)?)
            }
            _ => {
                let description = match start {
                    [0x80, 2..=5, ..] => PICKLE.into(),
                    _ => describe_binary(start),
                };
                if is_named_ann {
                    ann::read(content.into_buffer()?, path, description)?
                } else {
                    Self::Unreadable(description)
                }
            }
        })
    }

    /// The error for a file of a kind that cannot serve as `wanted`.
    pub fn unfit(&self, path: &Path, wanted: &str) -> Error {
        let found = match self {
            Self::Text(_) => "text".into(),
            Self::Columnar(table) => format!("a table in {} format", table.form()),
            Self::Array(array) | Self::ArrayWithLengths { vectors: array, .. } => format!("an array ({})", array.form),
            Self::Bundle(bundle) => format!("a set of arrays ({})", bundle.form()),
            Self::Unreadable(description) => description.clone(),
        };
        Error::invalid(format!("is {found}, and must be {wanted}")).in_file(path)
    }
}

const PICKLE: &str = "a pickle, which is never loaded because it can run code";
