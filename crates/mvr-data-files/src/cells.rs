//! Splits rows of text into cells.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use mvr_data::{Error, Result};

use super::lines::Lines;
use super::record::{MOST_COLUMNS, check_column_count};

/// One cell of a row of text.
pub type Cell<'a> = Cow<'a, str>;

/// How a line is split into cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Tabs, with no quoting, as in MS MARCO and ColBERT.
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

    /// Splits a row that is one line. It returns no cells if the quotes are broken.
    ///
    /// It stops one cell past the limit on columns. Such a row is refused when it is visited.
    pub fn split(self, line: &str) -> Vec<Cell<'_>> {
        match self {
            Self::Tabs => collect_cells(line.split('\t')),
            Self::Blanks => collect_cells(line.split_ascii_whitespace()),
            Self::TabsOrBlanks(count) => {
                let cells = line.split('\t').map(str::trim_ascii).filter(|cell| !cell.is_empty());
                if cells.clone().count() >= count { collect_cells(cells) } else { Self::Blanks.split(line) }
            }
            Self::Colons(count) => line.splitn(count, ':').map(Cell::from).collect(),
            Self::Quoted(separator) => split_csv(line, separator).unwrap_or_default(),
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
    cells.take(MOST_COLUMNS + 1).map(Cell::from).collect()
}

/// The text of a cell that a CSV writer quoted because it holds quotes: `"a ""b"""` is `a "b"`.
pub(crate) fn without_csv_quoting(cell: &str) -> Option<String> {
    let inside = cell.strip_prefix('"')?.strip_suffix('"')?;
    let has_only_doubled_quotes = inside.contains("\"\"") && !inside.replace("\"\"", "").contains('"');
    has_only_doubled_quotes.then(|| inside.replace("\"\"", "\""))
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

/// Reads the rows of one CSV file.
pub(crate) struct CsvReader {
    separator: u8,
    parser: csv_core::Reader,
}

fn split_csv(line: &str, separator: u8) -> Option<Vec<Cell<'static>>> {
    let raw = format!("{line}\n");
    let mut cells = vec![Vec::new()];
    let mut reader = CsvReader::new(separator);
    if reader.feed(&raw, &mut cells) { reader.checked(cells, &raw).ok() } else { None }
}

impl CsvReader {
    pub(crate) fn new(separator: u8) -> Self {
        Self { separator, parser: ReaderBuilder::new().delimiter(separator).terminator(Terminator::Any(b'\n')).build() }
    }

    /// Adds a line to the cells so far. True once the row has ended, or has too many cells.
    fn feed(&mut self, line: &str, cells: &mut Vec<Vec<u8>>) -> bool {
        let mut input = line.as_bytes();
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

    /// Checks that `cells` reproduce `raw`. The parser accepts any input, and a stray quote makes it join rows.
    fn checked(&self, cells: Vec<Vec<u8>>, raw: &str) -> Result<Vec<Cell<'static>>> {
        let cells: Vec<Cell<'_>> =
            cells.into_iter().map(|cell| String::from_utf8(cell).unwrap_or_default().into()).collect();
        let rest = cells.iter().try_fold(raw, |rest, cell| {
            let rest = match rest.strip_prefix('"') {
                Some(inside) => inside.strip_prefix(&cell.replace('"', "\"\""))?.strip_prefix('"')?,
                None => rest.strip_prefix(&**cell)?,
            };
            rest.strip_prefix([self.separator.into(), '\n'])
        });
        if rest.is_none() {
            let message = "a quoted cell goes on after its closing quote; write a quote inside a cell twice";
            let for_spark = if raw.contains("\\\"") { ", as Spark does with the option escape='\"'" } else { "" };
            return Err(Error::invalid(format!("{message}{for_spark}")));
        }
        Ok(cells)
    }

    /// The cells of the row that starts on the current line. A quoted cell may go on over the next lines.
    pub(crate) fn row(&mut self, lines: &mut Lines<'_>) -> Result<Vec<Cell<'static>>> {
        let first_line = lines.number;
        let mut raw = String::new();
        let mut cells = vec![Vec::new()];
        let row = loop {
            let start = raw.len();
            raw.extend([lines.line.as_str(), "\n"]);
            if self.feed(&raw[start..], &mut cells) {
                break check_column_count(cells.len()).and_then(|()| self.checked(cells, &raw));
            }
            if let Err(error) = lines.limit.check(raw.len()) {
                break Err(error.within("a quote may not be closed"));
            }
            if !lines.advance()? {
                break Err(Error::invalid("a quote opens a cell and is never closed"));
            }
        };
        row.map_err(|error| error.at_line(&lines.path, first_line))
    }
}
