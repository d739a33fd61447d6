//! CSV and TSV tables: where the header is, and the rows under it.

use mvr_data::internal::text::counted;
use mvr_data::{Error, Result};

use super::cells::{Cutter, Dialect, remove_spacing};
use super::lines::Lines;
use super::record::{Field, Place, Value, Visit};
use crate::report::Tally;

/// A header is looked for this far down.
const HEADER_LINES: usize = 10;

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) dialect: Dialect,
    pub(crate) columns: Vec<String>,
    /// The line of the header, or 0.
    pub(crate) header_line: u64,
    /// Whether a line that starts with `#` is skipped.
    pub(crate) comments: bool,
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// Spreadsheets add empty cells at the ends of rows.
pub(crate) fn width(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
}

/// Columns that have no header are named by their positions.
pub(crate) fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|position| position.to_string()).collect()
}

impl Layout {
    /// Finds the first line that is a header in one of `dialects`. Only titles, of one cell each, may be above it.
    pub(crate) fn with_header(
        lines: &mut Lines,
        dialects: &[Dialect],
        is_header: impl Fn(&[String]) -> bool,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let sample = lines.sample()?;
        let candidates = sample.iter().take(HEADER_LINES).enumerate().flat_map(|(above, (number, line))| {
            dialects.iter().map(move |&dialect| (above, *number, dialect, dialect.split(line)))
        });
        // A title may be a usual name too, so a header of several columns is preferred.
        let headers = candidates.filter(|(above, .., cells)| (*above == 0 || filled(cells) > 1) && is_header(cells));
        let Some((above, header_line, dialect, cells)) = headers.min_by_key(|(.., cells)| filled(cells) < 2) else {
            return Ok(None);
        };
        let above: Vec<_> = sample[..above].iter().filter(|(_, line)| filled(&dialect.split(line)) > 0).collect();
        if above.iter().any(|(_, line)| !line.starts_with('#') && filled(&dialect.split(line)) > 1) {
            let message = "this seems to be the header, yet there are rows above it; remove them";
            return Err(Error::invalid(message).at_line(lines.path(), header_line));
        }
        if !above.is_empty() {
            let (path, count) = (lines.path().display(), counted(above.len(), "line"));
            warnings.push(format!("{path}: skipped {count} above the header on line {header_line}"));
        }
        let name = |(cell, position): (&String, String)| match cell.trim() {
            "" => position,
            name => name.to_lowercase(),
        };
        let columns = cells.iter().zip(numbered(width(&cells))).map(name).collect();
        Ok(Some(Self { dialect, columns, header_line, comments: false }))
    }

    fn is_header_again(&self, cells: &[String]) -> bool {
        self.header_line > 0
            && self.columns.len() > 1
            && self.columns.iter().zip(cells).all(|(name, cell)| name.eq_ignore_ascii_case(cell.trim()))
    }

    pub(crate) fn visit(&self, lines: &mut Lines, warnings: &mut Vec<String>, visit: Visit<'_>) -> Result<()> {
        let (mut cutter, columns, mut doubtful) = (Cutter::new(self.dialect), self.columns.len(), Tally::default());
        let mut is_spaced = None;
        while lines.advance_to_text()? {
            if lines.number() <= self.header_line {
                is_spaced = Some(self.dialect.is_spaced(lines.line()));
                continue;
            }
            if self.comments && lines.line().starts_with('#') {
                if !lines.line().starts_with("# ") && self.dialect.split(lines.line()).len() == columns {
                    doubtful.add(lines.line());
                }
                continue;
            }
            let place = Place::Line(lines.number());
            let is_spaced = *is_spaced.get_or_insert_with(|| self.dialect.is_spaced(lines.line()));
            let mut cells = cutter.row(lines)?;
            if is_spaced {
                remove_spacing(&mut cells).map_err(|error| place.blame(lines.path(), error))?;
            }
            let visited = if filled(&cells) == 0 || (cells.len() >= columns && self.is_header_again(&cells)) {
                Ok(())
            } else if cells.len() < columns || width(&cells) > columns {
                Err(self.ragged(cells.len()))
            } else {
                let cells = cells.into_iter().map(|cell| Value::Text(cell.into()));
                visit(place, &self.columns.iter().map(Into::into).zip(cells).collect::<Vec<Field<'_>>>())
            };
            visited.map_err(|error| place.blame(lines.path(), error))?;
        }
        let path = lines.path().display();
        warnings
            .extend(doubtful.describe("row").map(|rows| format!("{path}: skipped {rows}, since # starts a comment")));
        Ok(())
    }

    fn ragged(&self, cells: usize) -> Error {
        let model = if self.header_line > 0 { "the header" } else { "the first row" };
        let cause = match self.dialect {
            Dialect::Tabs => "columns are separated by tabs, and a text cannot hold a tab or a line end",
            Dialect::Blanks => "columns are separated by spaces or tabs",
            Dialect::Quoted(_) => "a cell that holds the separator must be in quotes",
        };
        Error::invalid(format!("has {}, and {model} has {}; {cause}", counted(cells, "column"), self.columns.len()))
    }
}
