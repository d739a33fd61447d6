//! A text file's encoding, its line ends, and how it begins.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use mvr_data::{Doubt, Error, Notice, Result, limits, spelling};

use crate::{Notes, Reading};

/// The bytes from which a text's format is told.
const START_BYTES: u64 = 64 << 10;
pub(crate) const BUFFER_BYTES: usize = 256 << 10;

/// The limit on one line or record. It is read from the environment once.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RecordLimit(u64);

impl RecordLimit {
    pub(crate) fn new() -> Result<Self> {
        limits::LINE_BYTES.value().map(Self)
    }

    pub(crate) fn bytes(self) -> u64 {
        self.0
    }

    #[inline]
    pub(crate) fn check(self, bytes: usize) -> Result<()> {
        if bytes as u64 > self.0 {
            limits::LINE_BYTES.check(bytes as u64, "the length in bytes of a line or record")?;
        }
        Ok(())
    }
}

/// The encoding that a file is read in.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Decoding(&'static Encoding);

impl Decoding {
    pub(crate) const UTF_8: Self = Self(UTF_8);

    fn is_unicode(self) -> bool {
        self.0.output_encoding() == UTF_8
    }

    /// Checks bytes that the decoder gave. It passes UTF-8 through, and puts U+FFFD for what another encoding lacks.
    #[inline]
    pub(crate) fn check(self, decoded: Vec<u8>) -> Result<String> {
        let text = String::from_utf8(decoded).ok().filter(|text| self.is_unicode() || !text.contains('\u{fffd}'));
        text.ok_or_else(|| self.error())
    }

    fn error(self) -> Error {
        let (name, example) = if self.is_unicode() { ("UTF-8", "windows-1252") } else { (self.0.name(), "gbk") };
        let example = spelling::option_with("encoding", example);
        Error::invalid(format!("is not {name} text; name its encoding, as in {example}, or save the file as UTF-8"))
    }
}

fn first_bytes(bytes: &mut impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(START_BYTES).read_to_end(&mut start).map_err(Error::from_decoder)?;
    Ok(start)
}

/// Whether bytes are UTF-8, though their last character may be cut.
pub(crate) fn begins_as_utf8(start: &[u8]) -> bool {
    std::str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none())
}

/// A file's content as UTF-8, without a byte order mark.
struct Decoded<R> {
    bytes: R,
    decoding: Decoding,
    /// The length of the byte order mark.
    mark_bytes: usize,
    doubt: Option<Notice>,
}

fn decode<R: Read>(mut bytes: R, path: &Path, reading: &Reading) -> Result<Decoded<impl Read + use<R>>> {
    let start = first_bytes(&mut bytes)?;
    let given = reading.use_encoding().map(|encoding| encoding.0).filter(|&encoding| encoding != UTF_8);
    let (encoding, mark_bytes) = Encoding::for_bom(&start).unwrap_or((given.unwrap_or(UTF_8), 0));
    // The option is for all of a job's files, and only some may need it.
    let would_garble = !Decoding(encoding).is_unicode() && !start.is_ascii() && begins_as_utf8(&start);
    let doubt = would_garble.then(|| {
        let given = spelling::option_with("encoding", encoding.name());
        let advice = "leave out that option, and save any other file as UTF-8";
        Notice::new(Doubt::EncodingUnclear, format!("is valid UTF-8, which {given} would garble; {advice}"))
            .in_file(path)
    });
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(encoding).filter(|&encoding| encoding != UTF_8)).utf8_passthru(true).strip_bom(true);
    Ok(Decoded {
        bytes: decoder.build(Cursor::new(start).chain(bytes)),
        decoding: Decoding(encoding),
        mark_bytes,
        doubt,
    })
}

/// Reads a file that is one text, with its line ends as they are.
pub fn read_whole(file: impl Read, path: &Path, reading: &Reading, notes: &Notes) -> Result<String> {
    let Decoded { bytes, decoding, doubt, .. } = decode(file, path, reading)?;
    notes.extend(doubt);
    let limit = limits::LINE_BYTES;
    let mut text = Vec::new();
    bytes.take(limit.value()?.saturating_add(1)).read_to_end(&mut text)?;
    limit.check(text.len() as u64, "the length in bytes of a text")?;
    let valid = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let is_binary = valid.len() < text.len() && text.contains(&0);
    let first_bad_line = (valid.len() < text.len()).then(|| valid.matches('\n').count() as u64 + 1);
    decoding.check(text).map_err(|error| match first_bad_line {
        _ if is_binary => error.within("is a binary file, or UTF-16 without a byte order mark"),
        Some(line) => error.at_line(path, line),
        None => error,
    })
}

/// A text file that has not been read yet. It is read by lines, or as JSON, where one line may be the whole file.
pub struct Text {
    start: String,
    pub(crate) reader: Box<dyn BufRead>,
    /// The path that messages show. For a table in a zip archive, it ends with the name there.
    pub path: PathBuf,
    pub(crate) limit: RecordLimit,
    pub(crate) decoding: Decoding,
    pub(crate) reading: Reading,
    /// The file and the offset of the text in it, if the text lies on disk as it is read.
    pub(crate) plain_file: Option<(File, u64)>,
    /// A doubt about the encoding, for whoever reads the text to report.
    pub doubt: Option<Notice>,
}

impl Text {
    pub(crate) fn new(bytes: impl Read + 'static, file: Option<File>, path: &Path, reading: &Reading) -> Result<Self> {
        let Decoded { bytes: mut rest, decoding, mark_bytes, doubt } = decode(bytes, path, reading)?;
        let start = first_bytes(&mut rest)?;
        let mut shown = String::from_utf8_lossy(&start).into_owned();
        let mut all: Box<dyn Read> = Box::new(Cursor::new(start).chain(rest));
        if ends_lines_with_cr(&shown) {
            shown = shown.replace('\r', "\n");
            all = Box::new(CrAsLf(all));
        }
        Ok(Self {
            start: shown,
            reader: Box::new(BufReader::with_capacity(BUFFER_BYTES, all)),
            path: path.into(),
            limit: RecordLimit::new()?,
            decoding,
            reading: reading.clone(),
            plain_file: file.filter(|_| decoding.0 == UTF_8).map(|file| (file, mark_bytes as u64)),
            doubt,
        })
    }

    /// The first few kilobytes, from the first character that is not blank.
    pub fn start(&self) -> &str {
        self.start.trim_start()
    }

    /// As much of the first line that is not blank as [`Self::start`] holds.
    pub fn first_line(&self) -> &str {
        self.start().lines().next().unwrap_or_default()
    }
}

/// Whether lines end with a carriage return alone, as Excel for the Mac wrote them. Its files have a line feed only
/// inside quotes. In any other file, a carriage return within a line is text.
fn ends_lines_with_cr(start: &str) -> bool {
    let lines = start.trim_end_matches(['\r', '\n']);
    let first_line = lines.split('\n').next().unwrap_or_default().trim_end_matches('\r');
    let has_lf_outside_quotes = lines.split('"').step_by(2).any(|text| text.contains('\n'));
    // A single line that ends with a line feed may hold one stray carriage return.
    let least = if start.ends_with('\n') { 2 } else { 1 };
    !has_lf_outside_quotes && first_line.contains('\r') && lines.matches('\r').count() >= least
}

struct CrAsLf<R>(R);

impl<R: Read> Read for CrAsLf<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        buffer[..length].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(length)
    }
}
