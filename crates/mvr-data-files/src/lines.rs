//! A text file: how it begins, and its lines.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use mvr_data::{Error, Result, limits, progress};

/// The bytes from which a text's format is told.
const START_BYTES: u64 = 64 << 10;
/// How many lines are looked at to tell a table's layout.
const SAMPLE_LINES: usize = 100;
const SAMPLE_BYTES: usize = 1 << 20;

/// Converts UTF-16 to UTF-8, and drops a byte order mark. Invalid UTF-8 is left for the caller to refuse.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// The error for text in an unsupported encoding.
pub fn not_utf8() -> Error {
    Error::invalid("is not UTF-8 text; save the file as UTF-8")
}

/// The limit on one line or record. It is read from the environment once.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RecordLimit(u64);

impl RecordLimit {
    pub(crate) fn check(self, bytes: usize) -> Result<()> {
        if bytes as u64 > self.0 {
            limits::LINE_BYTES.check(bytes as u64, "the length in bytes of a line or record")?;
        }
        Ok(())
    }
}

/// A text file that has not been read yet. It is read by lines, or as JSON, where one line may be the whole file.
pub struct Text<'a> {
    start: String,
    pub(crate) reader: Box<dyn BufRead + 'a>,
    pub(crate) path: PathBuf,
    pub(crate) limit: RecordLimit,
}

impl<'a> Text<'a> {
    pub(crate) fn new(bytes: impl Read + 'a, path: &Path) -> Result<Self> {
        let mut rest = decoded(bytes);
        let mut start = Vec::new();
        rest.by_ref().take(START_BYTES).read_to_end(&mut start).map_err(Error::from_decoder)?;
        Ok(Self {
            start: String::from_utf8_lossy(&start).into_owned(),
            reader: Box::new(BufReader::with_capacity(256 << 10, Cursor::new(start).chain(rest))),
            path: path.into(),
            limit: RecordLimit(limits::LINE_BYTES.value()?),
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

    pub(crate) fn into_lines(self) -> Lines<'a> {
        let Self { reader, path, limit, .. } = self;
        Lines { reader, path, limit, ahead: VecDeque::new(), line: String::new(), number: 0 }
    }
}

/// The lines of a text file. Only LF and CRLF end a line: U+0085 and U+2028 are text.
pub struct Lines<'a> {
    /// The path that messages show.
    pub path: PathBuf,
    /// The current line, without its line end.
    pub(crate) line: String,
    /// The current line's number, from 1.
    pub(crate) number: u64,
    pub(crate) limit: RecordLimit,
    reader: Box<dyn BufRead + 'a>,
    /// Lines that were sampled, and are still to come.
    ahead: VecDeque<String>,
}

/// A line that is not blank, with its number.
pub struct SampledLine {
    /// The line's number, from 1.
    pub number: u64,
    /// The line, without its line end.
    pub text: String,
}

impl Lines<'_> {
    /// An error at the current line.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::invalid(message).at_line(&self.path, self.number)
    }

    /// Reads the line after those that are sampled. The memory of `spare` is used again.
    fn read(&mut self, spare: String) -> Result<Option<String>> {
        let number = self.number + self.ahead.len() as u64 + 1;
        self.read_line(spare.into_bytes(), number == 1).map_err(|error| error.at_line(&self.path, number))
    }

    fn read_line(&mut self, mut bytes: Vec<u8>, is_first: bool) -> Result<Option<String>> {
        progress::check_cancelled()?;
        bytes.clear();
        let most = self.limit.0.saturating_add(2);
        if self.reader.by_ref().take(most).read_until(b'\n', &mut bytes).map_err(Error::from_decoder)? == 0 {
            return Ok(None);
        }
        let is_last = bytes.pop_if(|byte| *byte == b'\n').is_none();
        // Python's csv module ends lines with two carriage returns on Windows.
        while (bytes.len() as u64) < most && bytes.pop_if(|byte| *byte == b'\r').is_some() {}
        self.limit.check(bytes.len())?;
        if is_first && is_last && bytes.contains(&b'\r') {
            return Err(Error::invalid("the lines end with a carriage return alone; save the file with LF or CRLF"));
        }
        match String::from_utf8(bytes) {
            // UTF-32 begins with the mark of UTF-16, and then decodes to NULs.
            Ok(text) if !(is_first && text.contains('\0')) => Ok(Some(text)),
            _ => Err(not_utf8()),
        }
    }

    /// Moves to the next line. False at the end.
    pub fn advance(&mut self) -> Result<bool> {
        let spare = std::mem::take(&mut self.line);
        let next = match self.ahead.pop_front() {
            Some(line) => Some(line),
            None => self.read(spare)?,
        };
        let Some(line) = next else { return Ok(false) };
        self.line = line;
        self.number += 1;
        Ok(true)
    }

    /// Moves to the next line that is not blank.
    pub(crate) fn advance_to_text(&mut self) -> Result<bool> {
        while self.advance()? {
            if !is_blank(&self.line) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Peeks at the next few lines that are not blank, without consuming them.
    pub fn sample(&mut self) -> Result<Vec<SampledLine>> {
        while self.ahead.len() < SAMPLE_LINES && self.ahead.iter().map(String::len).sum::<usize>() < SAMPLE_BYTES {
            match self.read(String::new())? {
                Some(line) if self.ahead.is_empty() && is_blank(&line) => self.number += 1,
                Some(line) => self.ahead.push_back(line),
                None => break,
            }
        }
        let numbered = (self.number + 1..).zip(&self.ahead).filter(|(_, text)| !is_blank(text));
        Ok(numbered.map(|(number, text)| SampledLine { number, text: text.clone() }).collect())
    }
}

fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}
