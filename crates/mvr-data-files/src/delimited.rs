//! CSV and TSV tables: where the header is, and the rows under it.

use mvr_data::text::{counted, quoted};
use mvr_data::{Doubt, Error, Note, Result, spelling};

use super::cells::{Cell, Dialect, remove_spacing};
use super::lines::{Lines, SampledLine};
use super::record::{Field, Place, Value, Visit, check_column_count};
use crate::notes::{Notes, Tally};
use crate::row_reader::{MIXED_LINE_ENDS, RowReader};

/// The first lines, among which a header is looked for.
const HEADER_LINES: usize = 10;

/// How the lines of one file become rows.
#[derive(Debug)]
pub struct Layout {
    /// How lines are split.
    pub dialect: Dialect,
    /// The columns' names, in lower case if they come from a header.
    pub columns: Vec<String>,
    /// The line of the header, or 0.
    pub header_line: u64,
    /// Whether a line that starts with `#` is skipped.
    pub has_comments: bool,
    /// Whether a row may have more cells than there are columns. They are then named by their positions.
    pub allows_extra_cells: bool,
}

fn filled_cells(cells: &[Cell<'_>]) -> usize {
    cells.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// The number of cells up to the last filled one. Spreadsheets add empty cells at the ends of rows.
pub fn width(cells: &[Cell<'_>]) -> usize {
    cells.iter().rposition(|cell| !cell.trim_start().is_empty()).map_or(0, |last| last + 1)
}

/// The names of columns that have no header: `1`, `2` and so on.
pub fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|position| position.to_string()).collect()
}

/// Whether a row has the names that a tool gives to columns without any: pandas' `0,1,2`, R's `V1,V2,V3` and so on.
///
/// An empty cell may come first, above an index.
pub fn counts_columns(row: &[Cell<'_>]) -> bool {
    const FIRST_NAMES: [(&str, usize); 7] =
        [("", 0), ("V", 1), ("X", 1), ("_c", 0), ("column", 0), ("column_", 1), ("Column", 1)];
    let names = &row[usize::from(row.first().is_some_and(|cell| cell.is_empty()))..];
    let counts = |(prefix, first)| names.iter().zip(first..).all(|(name, number)| *name == format!("{prefix}{number}"));
    row.len() > 1 && FIRST_NAMES.into_iter().any(counts)
}

/// Whether the first of `rows` [counts the columns](counts_columns), and cannot be a row of whole numbers.
pub fn has_numbered_header(rows: &[Vec<Cell<'_>>]) -> bool {
    let [first, second, ..] = rows else { return false };
    counts_columns(first) && first.iter().chain(second).any(|cell| cell.parse::<i64>().is_err())
}

/// Whether R's `write.table` wrote these lines, so that the rows start with a name that has no cell in the header.
fn has_row_names(header_and_rows: &[SampledLine], dialect: Dialect) -> bool {
    let [header, rows @ ..] = header_and_rows else { return false };
    let cells = dialect.split(&header.text).len() + 1;
    !rows.is_empty()
        && header_and_rows.iter().all(|line| line.text.starts_with('"'))
        && rows.iter().all(|row| dialect.split(&row.text).len() == cells)
}

impl Layout {
    /// The layout of a file without a header.
    pub fn by_position(dialect: Dialect, columns: &[impl AsRef<str>]) -> Self {
        Self {
            dialect,
            columns: columns.iter().map(|name| name.as_ref().to_owned()).collect(),
            header_line: 0,
            has_comments: false,
            allows_extra_cells: false,
        }
    }

    /// The layout whose header is `cells`, on line `header_line`.
    pub(crate) fn under_header(dialect: Dialect, cells: &[Cell<'_>], header_line: u64) -> Self {
        let name = |(cell, position): (&Cell<'_>, String)| match cell.trim() {
            "" => position,
            name => name.to_lowercase(),
        };
        let columns: Vec<_> = cells.iter().zip(numbered(width(cells))).map(name).collect();
        Self { header_line, ..Self::by_position(dialect, &columns) }
    }

    /// Finds the first line that is a header in one of `dialects`. Only titles may be above it: lines of one cell, or
    /// of a caption such as `Exported:` and its value.
    pub fn find_header(
        lines: &mut Lines,
        dialects: &[Dialect],
        is_header: impl Fn(&[Cell<'_>]) -> bool,
        notes: &Notes,
    ) -> Result<Option<Self>> {
        let sample = lines.sample()?;
        let mut dialects = if lines.sheet.is_some() { vec![Dialect::SHEET] } else { dialects.to_vec() };
        // R separates its quoted cells by spaces.
        if lines.sheet.is_none() && sample.first().is_some_and(|line| line.text.starts_with('"')) {
            dialects.extend([Dialect::Quoted(b'\t'), Dialect::Quoted(b' ')]);
        }
        let mut candidates = Vec::new();
        for (position, line) in sample.iter().take(HEADER_LINES).enumerate() {
            for &dialect in &dialects {
                let cells = dialect.split(&line.text);
                if (position == 0 || filled_cells(&cells) > 1) && is_header(&cells) {
                    candidates.push((position, dialect, cells));
                }
            }
        }
        // A title may be a usual name too, so a header of several columns is preferred.
        let best = candidates.iter().find(|(.., cells)| filled_cells(cells) > 1).or(candidates.first());
        let Some((position, dialect, cells)) = best else { return Ok(None) };
        let header_line = sample[*position].number;

        let mut skipped = 0u64;
        for line in &sample[..*position] {
            let above = dialect.split(&line.text);
            let filled = filled_cells(&above);
            let is_caption = filled < filled_cells(cells) && above.first().is_some_and(|cell| cell.ends_with(':'));
            if filled > 1 && !is_caption && !line.text.starts_with('#') {
                let message = "this seems to be the header, but there are rows above it; remove them";
                return Err(Error::invalid(message).at_line(&lines.path, header_line));
            }
            skipped += u64::from(filled > 0);
        }
        if skipped > 0 {
            let message = format!("skipped {} above the header on line {header_line}", counted(skipped, "line"));
            notes.add_in(&lines.path, Note::LinesSkipped, message);
        }
        let row_names = has_row_names(&sample[*position..], *dialect).then(Cell::default);
        Ok(Some(Self::under_header(*dialect, &Vec::from_iter(row_names.into_iter().chain(cells.clone())), header_line)))
    }

    /// The format and the place of the header, for a preview.
    pub(crate) fn form(&self, lines: &Lines) -> String {
        let format =
            lines.sheet.as_ref().map_or_else(|| self.dialect.name(), |sheet| format!("the sheet {}", quoted(sheet)));
        match self.header_line {
            0 => format!("{format}, without a header"),
            line => format!("{format}, with a header on line {line}"),
        }
    }

    /// Whether a row repeats the header, as in files that were joined with `cat`.
    fn is_header_again(&self, cells: &[Cell<'_>]) -> bool {
        self.header_line > 0
            && self.columns.len() > 1
            && cells.len() >= self.columns.len()
            && self.columns.iter().zip(cells).all(|(name, cell)| name.eq_ignore_ascii_case(cell.trim()))
    }

    /// Calls `visit` with each row.
    pub fn visit(&self, lines: &mut Lines, notes: &Notes, visit: Visit<'_>) -> Result<()> {
        let mut rows = RowReader::new(self.dialect, self.columns.len(), lines);
        let mut comments_like_rows = Tally::default();
        let visited = self.visit_lines(lines, &mut rows, &mut comments_like_rows, visit);
        if let Some(rows) = comments_like_rows.describe("row") {
            let advice = "if the # is part of an ID, give the file as JSON Lines or Parquet; else put a space after it";
            notes.add_in(
                &lines.path,
                Doubt::RowsSkipped,
                format!("{rows} would be skipped, since # starts a comment; {advice}"),
            );
        }
        notes.extend(rows.finish(visited.is_ok()).map(|doubt| doubt.in_file(&lines.path)));
        visited
    }

    fn visit_lines(
        &self,
        lines: &mut Lines,
        rows: &mut RowReader,
        comments_like_rows: &mut Tally,
        visit: Visit<'_>,
    ) -> Result<()> {
        let path = lines.path.clone();
        // A sheet stores no empty cells at the end of a row.
        let least_cells = if lines.sheet.is_some() { self.columns.len() } else { 0 };
        // The header decides, or else the first row.
        let mut is_spaced = None;
        while lines.advance_to_text()? {
            if lines.number <= self.header_line {
                check_column_count(self.dialect.split(&lines.line).len()).map_err(|error| lines.error(error))?;
                is_spaced = Some(self.dialect.is_spaced(&lines.line));
                continue;
            }
            if self.has_comments && lines.line.starts_with('#') {
                if !lines.line.starts_with("# ") && self.dialect.split(&lines.line).len() == self.columns.len() {
                    comments_like_rows.add(&lines.line);
                }
                continue;
            }
            let place = Place::Line(lines.number);
            let is_spaced = *is_spaced.get_or_insert_with(|| self.dialect.is_spaced(&lines.line));
            let mut cells = rows.row(lines)?;
            if cells.len() < least_cells {
                cells.resize(least_cells, Cell::default());
            }
            if is_spaced {
                remove_spacing(&mut cells).map_err(|error| place.blame(&path, error))?;
            }
            self.visit_row(&cells, place, visit).map_err(|error| place.blame(&path, error))?;
        }
        Ok(())
    }

    fn visit_row(&self, cells: &[Cell<'_>], place: Place, visit: Visit<'_>) -> Result<()> {
        check_column_count(cells.len())?;
        let width = width(cells);
        if width == 0 || self.is_header_again(cells) {
            return Ok(());
        }
        if cells.len() < self.columns.len() || (width > self.columns.len() && !self.allows_extra_cells) {
            return Err(self.wrong_cell_count(cells));
        }
        let values = cells.iter().map(|cell| Value::Text(Cell::Borrowed(cell)));
        let mut fields: Vec<Field<'_>> = self.columns.iter().map(Into::into).zip(values.clone()).collect();
        if width > fields.len() {
            fields.extend(numbered(width).into_iter().map(Into::into).zip(values).skip(fields.len()));
        }
        visit(place, &fields)
    }

    fn wrong_cell_count(&self, cells: &[Cell<'_>]) -> Error {
        let model = if self.header_line > 0 { "the header" } else { "the first row" };
        let cause = match self.dialect {
            _ if cells.iter().any(|cell| cell.contains('\r')) => MIXED_LINE_ENDS.into(),
            _ if self.header_line > 0 && cells.len() == self.columns.len() + 1 && cells[0] == "1" => {
                "a cell may hold the separator without quotes, or R's write.table may have added row names".into()
            }
            Dialect::Tabs => format!(
                "columns are separated by tabs; if texts with a tab or a line end are in quotes, give {}",
                spelling::option_with("quoting", "csv")
            ),
            Dialect::Blanks | Dialect::TabsOrBlanks(_) => "columns are separated by spaces or tabs".into(),
            Dialect::Colons(_) => "columns are separated by colons".into(),
            Dialect::Quoted(_) => "a cell that holds the separator must be in quotes".into(),
        };
        Error::invalid(format!(
            "has {}, but {model} has {}; {cause}",
            counted(cells.len(), "column"),
            self.columns.len()
        ))
    }
}
