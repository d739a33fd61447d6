//! Opens a file, decompresses it, and tells its kind from how it begins.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use arrow_buffer::Buffer;
use mimetype_detector::MimeType;
use mvr_data::error::{InFile, guard_decoder};
use mvr_data::storage::map_file;
use mvr_data::text::listed;
use mvr_data::{Error, Result, limits};

use super::arrays::ann::{self};
use super::arrays::{Array, Bundle, ZipContent};
use super::columnar::Columnar;
use super::lines::Text;
use super::paths::extension;

/// The bytes from which a file's kind is told.
const START_BYTES: u64 = 8 << 10;

/// An open file, by kind.
pub enum Source<'a> {
    /// Text in UTF-8 or UTF-16.
    Text(Text<'a>),
    /// A Parquet or Arrow table.
    Columnar(Columnar),
    /// One array: npy, fvecs, fbin and the like.
    Array(Array),
    /// big-ann's multi-vector file.
    ArrayWithLengths {
        /// The vectors of all objects.
        vectors: Array,
        /// Each object's number of vectors.
        lengths: Array,
    },
    /// Arrays by name: npz or safetensors.
    Bundle(Bundle),
    /// A kind of file that is not supported, with its description for a message.
    Unreadable(String),
}

/// A file's first bytes, and a reader of the rest.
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

    /// Adds a decoder if the content is compressed. It reads concatenated streams too, which `cat a.gz b.gz` and
    /// parallel compressors make.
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

    /// The whole content, for a format that needs random access. It is mapped if possible, and otherwise read into
    /// memory.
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

/// Whether a file with these first bytes is text in some encoding.
fn is_text(start: &[u8]) -> bool {
    let has_utf16_bom = matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    // The last character may be cut.
    let is_utf8 = std::str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    let has_control_bytes = start.iter().any(|byte| matches!(byte, 0..=8 | 0x0e..=0x19 | 0x1c..=0x1f));
    has_utf16_bom || (!first_line.contains(&0) && (is_utf8 || !has_control_bytes) && !start.starts_with(b"%PDF-"))
}

/// The type of a file with these first bytes. The guard is there because the detector panics on some damaged headers.
fn file_type(start: &[u8]) -> Option<&'static MimeType> {
    guard_decoder(|| Ok(mimetype_detector::detect(start))).ok()
}

fn describe_pickle(kind: &str) -> String {
    format!("{kind}, which is never loaded because it can run code")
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
                return Err(Error::invalid("is a folder, but must be a file"));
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
        // Benchmark files begin with a count, which can look like another format's magic bytes. So their names decide.
        let is_named_ann = ann::is_extension(&extension(path));
        let is_named_compressed = path.extension().is_some_and(|last| !last.eq_ignore_ascii_case(extension(path)));
        let content = if is_named_ann && !is_named_compressed { content } else { content.decompressed()? };
        let start = content.start.as_slice();
        Ok(match start {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Array(Array::from_npy(content.into_buffer()?, path)?),
            // A text file may begin with `PAR1` too, but not with the control byte that follows it in Parquet.
            [b'P', b'A', b'R', b'1', 0..=8 | 0x0e..=0x1f, ..] => Self::Columnar(match content.file {
                Some(file) => Columnar::from_parquet_file(file, path)?,
                None => Columnar::from_parquet_bytes(content.into_buffer()?, path)?,
            }),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => {
                Self::Columnar(Columnar::from_arrow(content.into_buffer()?, path)?)
            }
            [b'P', b'K', 3 | 5, 4 | 6, ..] => {
                let description = describe_binary(start);
                match Bundle::from_zip(content.into_buffer()?, path)? {
                    ZipContent::Npz(bundle) => Self::Bundle(bundle),
                    ZipContent::PyTorchPickle => Self::Unreadable(describe_pickle("a PyTorch pickle")),
                    ZipContent::Other => Self::Unreadable(description),
                }
            }
            // safetensors: the length of a JSON header, and its start.
            [_, _, _, _, 0, 0, 0, 0, b'{', b'"' | b'}' | b' ' | b'\n', ..] => {
                Self::Bundle(Bundle::from_safetensors(content.into_buffer()?, path)?)
            }
            _ if is_text(start) && !(is_named_ann && start.contains(&0)) => {
                Self::Text(Text::new(content.into_stream(), path)?)
            }
            _ => {
                let description = match start {
                    [0x80, 2..=5, ..] => describe_pickle("a pickle"),
                    _ => describe_binary(start),
                };
                if is_named_ann {
                    Self::of_ann(&content.into_buffer()?, path, &description)?
                } else {
                    Self::Unreadable(description)
                }
            }
        })
    }

    /// Reads a nearest-neighbour benchmark's file. `description` says what a `.bin` file is if it fits no layout.
    fn of_ann(bytes: &Buffer, path: &Path, description: &str) -> Result<Self> {
        let cause = format!("its size, {} bytes, does not fit the counts at its start", bytes.len());
        match (ann::read(bytes, path), extension(path).as_str()) {
            (Some((vectors, Some(lengths))), _) => Ok(Self::ArrayWithLengths { vectors, lengths }),
            (Some((vectors, None)), _) => Ok(Self::Array(vectors)),
            // Many programs use this extension, so the file is not necessarily damaged.
            (None, "bin") => {
                let advice = "8-bit vectors must be named .i8bin or .u8bin";
                Ok(Self::Unreadable(format!("{description} (as big-ann's .bin, {cause}; {advice})")))
            }
            (None, extension) => Err(Error::invalid(format!("is cut short, or is not {extension}: {cause}"))),
        }
    }

    /// The array that this file is, or the only one that it holds. `wanted` is as in [`Self::unfit`].
    pub fn into_array(self, path: &Path, wanted: &str) -> Result<Array> {
        match self {
            Self::Array(array) => Ok(array),
            Self::Bundle(mut bundle) if bundle.keys.len() == 1 => bundle.array(0),
            Self::Bundle(bundle) => {
                Err(bundle.error(format!("has the arrays {}, but must have only one", listed(&bundle.keys))))
            }
            other => Err(other.unfit(path, wanted)),
        }
    }

    /// The error for a file of the wrong kind. `wanted` describes the right kinds.
    pub fn unfit(&self, path: &Path, wanted: &str) -> Error {
        let found = match self {
            Self::Text(_) => "text".into(),
            Self::Columnar(table) => format!("a table in {} format", table.form()),
            Self::Array(array) | Self::ArrayWithLengths { vectors: array, .. } => format!("an array ({})", array.form),
            Self::Bundle(bundle) => format!("a set of arrays ({})", bundle.form()),
            Self::Unreadable(description) => description.clone(),
        };
        Error::invalid(format!("is {found}, but must be {wanted}")).in_file(path)
    }
}
