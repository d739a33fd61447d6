//! Splits rows of text into cells.

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use mvr_data::{Error, Result};

use super::lines::Lines;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// A quote is text, as in MS MARCO and ColBERT.
    Tabs,
    /// Runs of spaces and tabs, as in TREC files.
    Blanks,
    /// CSV with this separator.
    Quoted(u8),
}

impl Dialect {
    pub(crate) const CSV: [Self; 4] = [Self::Quoted(b','), Self::Quoted(b';'), Self::Quoted(b'\t'), Self::Quoted(b'|')];

    /// The cells of a row that is one line, or none if its quotes are broken.
    pub(crate) fn split(self, line: &str) -> Vec<String> {
        match self {
            Self::Tabs => line.split('\t').map(Into::into).collect(),
            Self::Blanks => line.split_ascii_whitespace().map(Into::into).collect(),
            Self::Quoted(separator) => split_csv(line, separator).unwrap_or_default(),
        }
    }

    /// Whether a CSV row was typed with a space after each separator.
    pub(crate) fn is_spaced(self, line: &str) -> bool {
        let cells = self.split(line);
        matches!(self, Self::Quoted(_)) && cells.len() > 1 && cells[1..].iter().all(|cell| cell.starts_with(' '))
    }

    /// Whether the rows are TSV with quotes even around their IDs, as R writes them.
    pub(crate) fn is_quoted_tsv<'a>(lines: impl IntoIterator<Item = &'a str>) -> bool {
        lines.into_iter().all(|line| line.starts_with('"') && line.contains("\"\t"))
    }
}

/// Removes the space after each separator.
pub(crate) fn remove_spacing(cells: &mut [String]) -> Result<()> {
    for cell in cells.iter_mut().skip(1).filter(|cell| cell.starts_with(' ')) {
        cell.remove(0);
        if cell.starts_with('"') {
            return Err(Error::invalid("a space stands before a quote, which then quotes nothing; remove the space"));
        }
    }
    Ok(())
}

/// Reads the rows of one file.
pub(crate) struct Cutter {
    dialect: Dialect,
    csv: csv_core::Reader,
}

fn csv_reader(separator: u8) -> csv_core::Reader {
    ReaderBuilder::new().delimiter(separator).terminator(Terminator::Any(b'\n')).build()
}

fn split_csv(line: &str, separator: u8) -> Option<Vec<String>> {
    let (mut cells, raw) = (vec![Vec::new()], format!("{line}\n"));
    let is_whole = feed(&mut csv_reader(separator), &raw, &mut cells);
    is_whole.then(|| as_written(cells, &raw, separator).ok()).flatten()
}

/// Adds a line to the cells so far. True once the row has ended.
fn feed(csv: &mut csv_core::Reader, line: &str, cells: &mut Vec<Vec<u8>>) -> bool {
    let (mut input, mut output) = (line.as_bytes(), [0; 1024]);
    while !input.is_empty() {
        let (result, read, written) = csv.read_field(input, &mut output);
        input = &input[read..];
        cells.last_mut().into_iter().for_each(|cell| cell.extend_from_slice(&output[..written]));
        match result {
            ReadFieldResult::Field { record_end: true } => return true,
            ReadFieldResult::Field { record_end: false } => cells.push(Vec::new()),
            _ => {}
        }
    }
    false
}

/// The parser takes any input, and a stray quote makes it run rows together. Sound cells spell the row again.
fn as_written(cells: Vec<Vec<u8>>, raw: &str, separator: u8) -> Result<Vec<String>> {
    let cells: Vec<_> = cells.into_iter().map(|cell| String::from_utf8(cell).unwrap_or_default()).collect();
    let rest = cells.iter().try_fold(raw, |rest, cell| {
        let rest = match rest.strip_prefix('"') {
            Some(inside) => inside.strip_prefix(&cell.replace('"', "\"\""))?.strip_prefix('"')?,
            None => rest.strip_prefix(cell)?,
        };
        rest.strip_prefix([separator.into(), '\n'])
    });
    let unsound = || Error::invalid("a quoted cell goes on after its closing quote; write a quote inside a cell twice");
    rest.map(|_| cells).ok_or_else(unsound)
}

impl Cutter {
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self { dialect, csv: csv_reader(if let Dialect::Quoted(separator) = dialect { separator } else { b',' }) }
    }

    /// The cells of the row that starts on the current line. A quoted cell may go on over the next lines.
    pub(crate) fn row(&mut self, lines: &mut Lines) -> Result<Vec<String>> {
        let Dialect::Quoted(separator) = self.dialect else { return Ok(self.dialect.split(lines.line())) };
        let (first, mut raw, mut cells) = (lines.number(), String::new(), vec![Vec::new()]);
        let row = loop {
            let start = raw.len();
            raw.extend([lines.line(), "\n"]);
            if feed(&mut self.csv, &raw[start..], &mut cells) {
                break as_written(cells, &raw, separator);
            }
            if let Err(error) = lines.check_length(raw.len()) {
                break Err(error.within("a quote may not be closed"));
            }
            if !lines.advance()? {
                break Err(Error::invalid("a quote opens a cell and is never closed"));
            }
        };
        row.map_err(|error| error.at_line(lines.path(), first))
    }
}
