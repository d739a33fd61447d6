//! A text file, line by line.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use mvr_data::internal::{limits, progress};
use mvr_data::{Error, Result};

/// How many lines are looked at to tell a file's layout.
const SAMPLE_LINES: usize = 100;
const SAMPLE_BYTES: usize = 1 << 20;

/// Drops a byte order mark, and leaves bytes that are not UTF-8 for the caller to refuse.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Only LF and CRLF end a line: U+0085 and U+2028 are text.
pub(crate) struct Lines {
    reader: Box<dyn BufRead + Send>,
    path: PathBuf,
    longest: Option<u64>,
    ahead: VecDeque<String>,
    line: String,
    number: u64,
}

impl Lines {
    pub(crate) fn new(bytes: impl Read + Send + 'static, path: &Path) -> Self {
        let reader = Box::new(BufReader::with_capacity(256 << 10, decoded(bytes)));
        Self { reader, path: path.into(), longest: None, ahead: VecDeque::new(), line: String::new(), number: 0 }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The current line, without its line end.
    pub(crate) fn line(&self) -> &str {
        &self.line
    }

    /// The current line's number, from 1.
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    pub(crate) fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::invalid(message).at_line(&self.path, self.number)
    }

    /// Refuses a line, or a record of several, that has grown past the limit.
    pub(crate) fn check_length(&mut self, bytes: usize) -> Result<()> {
        if bytes as u64 > self.longest()? {
            limits::LINE_BYTES.check(bytes as u64, "the length in bytes of a line or record")?;
        }
        Ok(())
    }

    fn longest(&mut self) -> Result<u64> {
        Ok(*self.longest.insert(self.longest.map_or_else(|| limits::LINE_BYTES.value(), Ok)?))
    }

    fn read(&mut self, spare: String) -> Result<Option<String>> {
        let number = self.number + self.ahead.len() as u64 + 1;
        self.read_line(spare.into_bytes(), number == 1).map_err(|error| error.at_line(&self.path, number))
    }

    fn read_line(&mut self, mut bytes: Vec<u8>, is_first: bool) -> Result<Option<String>> {
        progress::check_cancelled()?;
        bytes.clear();
        let most = self.longest()?.saturating_add(2);
        if self.reader.by_ref().take(most).read_until(b'\n', &mut bytes).map_err(Error::from_decoder)? == 0 {
            return Ok(None);
        }
        let is_last = bytes.pop_if(|byte| *byte == b'\n').is_none();
        // Python's csv module ends lines with two of them on Windows.
        while (bytes.len() as u64) < most && bytes.pop_if(|byte| *byte == b'\r').is_some() {}
        self.check_length(bytes.len())?;
        if is_first && is_last && bytes.contains(&b'\r') {
            return Err(Error::invalid("the lines end with a carriage return alone; save the file with LF or CRLF"));
        }
        let text = String::from_utf8(bytes).ok().filter(|text| !(is_first && text.contains('\0')));
        text.map(Some).ok_or_else(|| Error::invalid("is not UTF-8 text; save the file as UTF-8"))
    }

    /// Moves to the next line. False at the end.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        let spare = std::mem::take(&mut self.line);
        let Some(line) = self.ahead.pop_front().map_or_else(|| self.read(spare), |line| Ok(Some(line)))? else {
            return Ok(false);
        };
        (self.line, self.number) = (line, self.number + 1);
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

    /// The first few lines to come that are not blank, with their numbers. They are still to be read.
    pub(crate) fn sample(&mut self) -> Result<Vec<(u64, String)>> {
        while self.ahead.len() < SAMPLE_LINES && self.ahead.iter().map(String::len).sum::<usize>() < SAMPLE_BYTES {
            match self.read(String::new())? {
                Some(line) if self.ahead.is_empty() && is_blank(&line) => self.number += 1,
                Some(line) => self.ahead.push_back(line),
                None => break,
            }
        }
        Ok((self.number + 1..).zip(self.ahead.iter().cloned()).filter(|(_, line)| !is_blank(line)).collect())
    }

    /// The first line to come that is not blank, without its indentation.
    pub(crate) fn first(&mut self) -> Result<String> {
        Ok(self.sample()?.first().map(|(_, line)| line.trim_start().to_owned()).unwrap_or_default())
    }

    /// All that is left as one record, in which lines keep their numbers.
    pub(crate) fn rest(&mut self) -> Result<String> {
        let mut text = String::new();
        self.check_length(self.number as usize).map_err(|error| error.in_file(&self.path))?;
        text.extend(std::iter::repeat_n('\n', self.number as usize));
        while self.advance()? {
            text.extend([&self.line, "\n"]);
            self.check_length(text.len()).map_err(|error| error.in_file(&self.path))?;
        }
        Ok(text)
    }
}

fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}
