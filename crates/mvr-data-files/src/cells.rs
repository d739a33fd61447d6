//! Splits rows of text into cells.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use memchr::{memchr, memchr_iter};
use mvr_data::{Error, Result, spelling};

use super::lines::Lines;
use super::record::{MOST_COLUMNS, check_column_count};
use crate::Quoting;

/// One cell of a row of text.
pub type Cell<'a> = Cow<'a, str>;

/// How a line is split into cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Tabs. The cells show whether they are quoted, which they are not in MS MARCO and ColBERT.
    Tabs,
    /// Runs of spaces and tabs, as in TREC files.
    Blanks,
    /// Tabs, if they alone give a line this many cells, so that an ID may hold a space. Otherwise runs of spaces and
    /// tabs.
    TabsOrBlanks(usize),
    /// This many cells between colons. The last may hold colons itself.
    Colons(usize),
    /// CSV with this separator.
    Quoted(u8),
}

impl Dialect {
    /// CSV with each of the usual separators.
    pub const CSV: [Self; 4] = [Self::Quoted(b','), Self::Quoted(b';'), Self::Quoted(b'\t'), Self::Quoted(b'|')];

    /// The dialect of the rows of a workbook's sheet.
    pub const SHEET: Self = Self::Quoted(b'\t');

    /// Splits a row that is one line, for a look at a file's layout. Quotes that fit no quoting are taken as text.
    ///
    /// It stops one cell past the limit on columns. Such a row is refused when it is visited.
    pub fn split(self, line: &str) -> Vec<Cell<'_>> {
        match self {
            Self::Tabs => Self::split_plain(line, b'\t'),
            Self::Blanks => collect_cells(line.split_ascii_whitespace()),
            Self::TabsOrBlanks(count) => {
                let cells = line.split('\t').map(str::trim_ascii).filter(|cell| !cell.is_empty());
                // A line without a tab is one cell, so most lines need not be split twice.
                let tabbed = (count < 2 || memchr(b'\t', line.as_bytes()).is_some()).then(|| collect_cells(cells));
                tabbed.filter(|cells| cells.len() >= count).unwrap_or_else(|| Self::Blanks.split(line))
            }
            Self::Colons(count) => line.splitn(count, ':').map(Cell::from).collect(),
            Self::Quoted(separator) => [Quoting::Csv, Quoting::Backslash]
                .into_iter()
                .filter(|_| line.contains('"'))
                .find_map(|quoting| CsvReader::new(separator, quoting).split(line))
                .unwrap_or_else(|| Self::split_plain(line, separator)),
        }
    }

    /// Splits a line at each separator, whatever quotes it has.
    pub(crate) fn split_plain(line: &str, separator: u8) -> Vec<Cell<'_>> {
        let mut start = 0;
        let ends = memchr_iter(separator, line.as_bytes()).chain([line.len()]);
        collect_cells(ends.map(|end| &line[std::mem::replace(&mut start, end + 1)..end]))
    }

    /// The separator, if this is a dialect whose cells may be quoted.
    pub(crate) fn separator(self) -> Option<u8> {
        match self {
            Self::Tabs => Some(b'\t'),
            Self::Quoted(separator) => Some(separator),
            _ => None,
        }
    }

    /// The dialect's name, for a preview.
    pub fn name(self) -> String {
        match self {
            Self::Tabs => "TSV".into(),
            Self::Blanks | Self::TabsOrBlanks(_) => "columns between spaces or tabs".into(),
            Self::Colons(_) => "columns between colons".into(),
            Self::Quoted(separator) => format!("CSV with the separator {:?}", char::from(separator)),
        }
    }

    /// Whether a CSV row was typed with a space after each separator.
    pub(crate) fn is_spaced(self, line: &str) -> bool {
        let cells = self.split(line);
        matches!(self, Self::Quoted(_)) && cells.len() > 1 && cells[1..].iter().all(|cell| cell.starts_with(' '))
    }

    /// Whether the rows are TSV with quotes even around their IDs, as R writes them.
    pub fn is_quoted_tsv<'a>(lines: impl IntoIterator<Item = &'a str>) -> bool {
        lines.into_iter().all(|line| line.starts_with('"') && line.contains("\"\t"))
    }
}

fn collect_cells<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<Cell<'a>> {
    const USUAL_COLUMNS: usize = 8;
    let mut all = Vec::with_capacity(USUAL_COLUMNS);
    all.extend(cells.take(MOST_COLUMNS + 1).map(Cell::from));
    all
}

/// Removes the space after each separator.
pub(crate) fn remove_spacing(cells: &mut [Cell<'_>]) -> Result<()> {
    for cell in cells.iter_mut().skip(1).filter(|cell| cell.starts_with(' ')) {
        cell.to_mut().remove(0);
        if cell.starts_with('"') {
            return Err(Error::invalid(
                "a space before an opening quote makes the quote part of the text; remove the space",
            ));
        }
    }
    Ok(())
}

/// Reads rows whose cells may be in quotes.
pub(crate) struct CsvReader {
    separator: u8,
    has_backslashes: bool,
    parser: csv_core::Reader,
    /// The last row as it is written, with its line ends.
    raw: String,
}

impl CsvReader {
    pub(crate) fn new(separator: u8, quoting: Quoting) -> Self {
        let has_backslashes = quoting == Quoting::Backslash;
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator).terminator(Terminator::Any(b'\n')).escape(has_backslashes.then_some(b'\\'));
        Self { separator, has_backslashes, parser: builder.build(), raw: String::new() }
    }

    pub(crate) fn last_row(&self) -> &str {
        &self.raw
    }

    fn split(mut self, line: &str) -> Option<Vec<Cell<'static>>> {
        let mut cells = vec![Vec::new()];
        if self.feed(line, &mut cells) { self.checked(cells) } else { None }
    }

    /// Adds a line to the cells so far. True once the row has ended, or has too many cells.
    fn feed(&mut self, line: &str, cells: &mut Vec<Vec<u8>>) -> bool {
        let start = self.raw.len();
        self.raw.extend([line, "\n"]);
        let mut input = &self.raw.as_bytes()[start..];
        let mut output = [0; 1024];
        while !input.is_empty() {
            let (result, read, written) = self.parser.read_field(input, &mut output);
            input = &input[read..];
            if let Some(cell) = cells.last_mut() {
                cell.extend_from_slice(&output[..written]);
            }
            match result {
                ReadFieldResult::Field { record_end: true } => return true,
                ReadFieldResult::Field { .. } if cells.len() > MOST_COLUMNS => return true,
                ReadFieldResult::Field { record_end: false } => cells.push(Vec::new()),
                _ => {}
            }
        }
        false
    }

    /// The cells, if they reproduce the row. The parser accepts any input: a stray quote makes it join rows, and it drops
    /// a backslash that escapes nothing.
    fn checked(&self, cells: Vec<Vec<u8>>) -> Option<Vec<Cell<'static>>> {
        let mut rest = self.raw.as_str();
        let mut check = |cell: Vec<u8>| {
            let mut cell = String::from_utf8(cell).ok()?;
            rest = match rest.strip_prefix('"') {
                Some(inside) => self.after_quoted(inside, &cell)?,
                None => {
                    let after = rest.strip_prefix(&cell)?;
                    // Python's csv module escapes a quote without putting its cell in quotes.
                    if self.has_backslashes {
                        cell = cell.replace("\\\"", "\"");
                    }
                    after
                }
            };
            rest = rest.strip_prefix([self.separator.into(), '\n'])?;
            Some(cell.into())
        };
        cells.into_iter().map(&mut check).collect()
    }

    /// What follows `cell` and its closing quote, if `inside` starts with those.
    fn after_quoted<'a>(&self, inside: &'a str, cell: &str) -> Option<&'a str> {
        let after = |written: String| inside.strip_prefix(&written)?.strip_prefix('"');
        let escaped = self.has_backslashes.then(|| cell.replace('\\', "\\\\").replace('"', "\\\""));
        // The quoting is given for all of a job's files, so doubled quotes are always read.
        escaped.and_then(after).or_else(|| after(cell.replace('"', "\"\"")))
    }

    /// The cells of the row that starts on the current line. A quoted cell may go on over the next lines.
    pub(crate) fn row(&mut self, lines: &mut Lines) -> Result<Vec<Cell<'static>>> {
        let first_line = lines.number;
        self.raw.clear();
        let mut cells = vec![Vec::new()];
        let row = loop {
            if self.feed(&lines.line, &mut cells) {
                let broken = || self.broken("a quoted cell goes on after its closing quote");
                break check_column_count(cells.len()).and_then(|()| self.checked(cells).ok_or_else(broken));
            }
            if let Err(error) = lines.limit.check(self.raw.len()) {
                break Err(error.within("a quote may not be closed"));
            }
            if !lines.advance()? {
                break Err(self.broken("a quote opens a cell and is never closed"));
            }
        };
        row.map_err(|error| error.at_line(&lines.path, first_line))
    }

    fn broken(&self, fault: &str) -> Error {
        let quoting = |name| spelling::option_with("quoting", name);
        Error::invalid(if self.has_backslashes {
            format!("{fault}, or has a backslash that escapes neither a quote nor a backslash")
        } else if self.raw.contains("\\\"") {
            format!(
                "{fault}; if a backslash escapes each quote inside a cell, as in Spark's files, give {}",
                quoting("backslash")
            )
        } else {
            format!("{fault}; write a quote inside a cell twice, or give {} if no cell is quoted", quoting("none"))
        })
    }
}
