//! CSV and TSV tables: where the header is, and the rows under it.

use mvr_data::text::counted;
use mvr_data::{Doubt, Error, Note, Result, spelling};

use super::cells::{Cell, CsvReader, Dialect, remove_spacing, without_csv_quoting};
use super::lines::Lines;
use super::record::{Field, Place, Value, Visit, check_column_count};
use crate::notes::{Notes, Tally};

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
    /// What becomes of quotes in TSV cells.
    pub quotes: Quotes,
}

/// What becomes of a TSV cell that looks as if a CSV writer had quoted it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quotes {
    /// The quoting is removed, as BEIR's qrels need.
    Removed,
    /// The quotes are text, because the user said so.
    Text,
    /// The quotes are text, and raise a doubt unless another cell shows that the file has no quoting.
    Doubted,
}

fn filled_cells(cells: &[Cell<'_>]) -> usize {
    cells.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// The number of cells up to the last filled one. Spreadsheets add empty cells at the ends of rows.
pub fn width(cells: &[Cell<'_>]) -> usize {
    cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
}

/// The names of columns that have no header: `1`, `2` and so on.
pub fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|position| position.to_string()).collect()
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
            quotes: Quotes::Doubted,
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

    /// Finds the first line that is a header in one of `dialects`. Only titles, of one cell each, may be above it.
    pub fn find_header(
        lines: &mut Lines<'_>,
        dialects: &[Dialect],
        is_header: impl Fn(&[Cell<'_>]) -> bool,
        notes: &Notes,
    ) -> Result<Option<Self>> {
        let sample = lines.sample()?;
        let mut candidates = Vec::new();
        for (position, line) in sample.iter().take(HEADER_LINES).enumerate() {
            for &dialect in dialects {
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
            let filled = filled_cells(&dialect.split(&line.text));
            if filled > 1 && !line.text.starts_with('#') {
                let message = "this seems to be the header, but there are rows above it; remove them";
                return Err(Error::invalid(message).at_line(&lines.path, header_line));
            }
            skipped += u64::from(filled > 0);
        }
        if skipped > 0 {
            let message = format!("skipped {} above the header on line {header_line}", counted(skipped, "line"));
            notes.add_in(&lines.path, Note::LinesSkipped, message);
        }
        Ok(Some(Self::under_header(*dialect, cells, header_line)))
    }

    /// The dialect and the place of the header, for a preview.
    pub fn form(&self) -> String {
        match self.header_line {
            0 => format!("{}, without a header", self.dialect.name()),
            line => format!("{}, with a header on line {line}", self.dialect.name()),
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
    pub fn visit(&self, lines: &mut Lines<'_>, notes: &Notes, visit: Visit<'_>) -> Result<()> {
        let mut ambiguities = Ambiguities::default();
        let visited = self.visit_lines(lines, &mut ambiguities, visit);
        if let Some(rows) = ambiguities.comments_like_rows.describe("row") {
            let advice = "if the # is part of an ID, give the file as JSON Lines or Parquet; else put a space after it";
            notes.add_in(
                &lines.path,
                Doubt::RowsSkipped,
                format!("{rows} would be skipped, since # starts a comment; {advice}"),
            );
        }
        if let Some(evidence) = ambiguities.signs_of_quoting().filter(|_| self.quotes == Quotes::Doubted) {
            let [csv, none] = ["csv", "none"].map(|quoting| spelling::option_with("quoting", quoting));
            let advice =
                format!("give {csv} if a CSV writer such as pandas added them, or {none} if they are part of the text");
            notes.add_in(&lines.path, Doubt::QuotingUnclear, format!("has {evidence}; {advice}"));
        }
        visited
    }

    fn visit_lines(&self, lines: &mut Lines<'_>, ambiguities: &mut Ambiguities, visit: Visit<'_>) -> Result<()> {
        let mut csv =
            if let Dialect::Quoted(separator) = self.dialect { Some(CsvReader::new(separator)) } else { None };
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
                    ambiguities.comments_like_rows.add(&lines.line);
                }
                continue;
            }
            let place = Place::Line(lines.number);
            let is_spaced = *is_spaced.get_or_insert_with(|| self.dialect.is_spaced(&lines.line));
            let mut cells = match &mut csv {
                Some(csv) => csv.row(lines)?,
                None => self.dialect.split(&lines.line),
            };
            if is_spaced {
                remove_spacing(&mut cells).map_err(|error| place.blame(&lines.path, error))?;
            }
            if self.dialect == Dialect::Tabs {
                self.handle_quoting(&mut cells, place, ambiguities);
            }
            self.visit_row(cells, place, visit).map_err(|error| place.blame(&lines.path, error))?;
        }
        Ok(())
    }

    fn handle_quoting(&self, cells: &mut [Cell<'_>], place: Place, ambiguities: &mut Ambiguities) {
        if cells.iter().any(|cell| cell.len() > 1 && cell.starts_with('"') && cell.ends_with('"')) {
            ambiguities.rows_with_quotes += 1;
        } else {
            ambiguities.has_row_without_quotes = true;
        }
        for cell in cells {
            match without_csv_quoting(cell) {
                Some(text) if self.quotes == Quotes::Removed => *cell = text.into(),
                Some(_) => ambiguities.quoted_cells.add(&place.to_string()),
                None => ambiguities.has_bare_quote |= cell.contains('"') && !cell.starts_with('"'),
            }
        }
    }

    fn visit_row(&self, cells: Vec<Cell<'_>>, place: Place, visit: Visit<'_>) -> Result<()> {
        check_column_count(cells.len())?;
        let width = width(&cells);
        if width == 0 || self.is_header_again(&cells) {
            return Ok(());
        }
        if cells.len() < self.columns.len() || (width > self.columns.len() && !self.allows_extra_cells) {
            return Err(self.wrong_cell_count(cells.len()));
        }
        let extra_names = (self.columns.len() + 1..=width).map(|position| position.to_string().into());
        let names = self.columns.iter().map(Into::into).chain(extra_names);
        let fields: Vec<Field<'_>> = names.zip(cells.into_iter().map(Value::Text)).collect();
        visit(place, &fields)
    }

    fn wrong_cell_count(&self, cells: usize) -> Error {
        let model = if self.header_line > 0 { "the header" } else { "the first row" };
        let cause = match self.dialect {
            Dialect::Tabs => {
                "columns are separated by tabs, and a text cannot hold a tab or a line end; if such texts are in \
                 quotes, as pandas writes them, name the file .csv"
            }
            Dialect::Blanks | Dialect::TabsOrBlanks(_) => "columns are separated by spaces or tabs",
            Dialect::Colons(_) => "columns are separated by colons",
            Dialect::Quoted(_) => "a cell that holds the separator must be in quotes",
        };
        Error::invalid(format!("has {}, but {model} has {}; {cause}", counted(cells, "column"), self.columns.len()))
    }
}

/// Signs that a file was meant otherwise than it is read.
#[derive(Default)]
struct Ambiguities {
    comments_like_rows: Tally,
    quoted_cells: Tally,
    rows_with_quotes: u64,
    has_row_without_quotes: bool,
    /// Whether a cell that is not in quotes holds one, which no CSV writer leaves.
    has_bare_quote: bool,
}

impl Ambiguities {
    fn signs_of_quoting(&self) -> Option<String> {
        if self.has_bare_quote {
            return None;
        }
        let is_each_row_quoted = self.rows_with_quotes > 1 && !self.has_row_without_quotes;
        let doubled = self.quoted_cells.describe("cell").map(|cells| format!("doubled quotes in {cells}"));
        doubled.or_else(|| is_each_row_quoted.then(|| "quotes around a cell in every row".into()))
    }
}
