//! The rows of a table in any form.

use std::fmt;
use std::path::Path;

use mvr_data::{Error, Result};

use super::columnar::Columnar;
use super::delimited::{Layout, numbered};
use super::json::{self, JsonStream};
use super::lines::{Lines, Text};
use super::paths::extension;
use super::record::{Field, Place, Value, Visit, check_column_count};
use super::{Source, trec};
use crate::columnar;
use crate::json::FirstObject;
use crate::notes::Notes;

/// The choices that a format leaves open, which differ between tables of objects, judgments, runs and vectors.
pub trait TableKind {
    /// The formats that such a table may have, for a message.
    fn forms(&self) -> &'static str;

    /// The separator and the columns of a text that is not JSON or tagged. It has at least one line.
    fn layout(&self, lines: &mut Lines<'_>, notes: &Notes) -> Result<Layout>;

    /// Whether a file that is one JSON object is a dictionary keyed by ID, and not one record.
    fn is_dictionary(&self, first: &FirstObject, path: &Path) -> bool;

    /// Calls `visit` with each row of a dictionary that is keyed by ID.
    fn visit_dictionary(&self, json: &mut JsonStream<'_>, visit: Visit<'_>) -> Result<()>;

    /// Whether such a table may be TREC's tagged text.
    fn may_be_tagged(&self) -> bool {
        false
    }
}

/// An open table, by format.
pub enum Table<'a> {
    /// Parquet or Arrow.
    Columnar(Columnar),
    /// One JSON object on each line.
    JsonLines(Lines<'a>),
    /// An array of records, or records that take several lines each.
    JsonRecords(JsonStream<'a>),
    /// One JSON object whose keys are IDs.
    JsonDictionary(JsonStream<'a>),
    /// TREC's documents or topics.
    Tagged(Lines<'a>),
    /// CSV, TSV, or columns between blanks.
    Delimited(Lines<'a>, Layout),
    /// A file with no line that is not blank.
    Empty,
}

/// The source of the error that [`stop_reading`] gives.
#[derive(Debug)]
struct SeenEnough;

impl fmt::Display for SeenEnough {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the rest of the table is not needed")
    }
}

impl std::error::Error for SeenEnough {}

/// A visitor returns this to end [`Table::visit`] early and without an error.
pub fn stop_reading() -> Result<()> {
    Err(Error::external(SeenEnough))
}

/// Whether a text is JSON. A bracket alone is not enough, since an ID may start with one.
fn is_json(text: &Text<'_>, extension: &str) -> bool {
    let is_named_json = matches!(extension, "json" | "jsonl" | "ndjson");
    let mut marks = text.start().chars().filter(|c| !c.is_whitespace());
    match (marks.next(), marks.next()) {
        _ if extension == "csv" => false,
        (Some('{' | '['), _) if is_named_json => true,
        (Some('{'), Some('"' | '\'' | '}')) | (Some('['), Some('{')) => true,
        (Some('['), Some('"' | '[' | ']')) => !text.first_line().contains('\t'),
        _ => false,
    }
}

impl<'a> Table<'a> {
    /// Tells the table's format and layout. No row is consumed.
    pub fn open(source: Source<'a>, path: &Path, kind: &dyn TableKind, notes: &Notes) -> Result<Self> {
        let text = match source {
            Source::Text(text) => text,
            Source::Columnar(table) => return Ok(Self::Columnar(table)),
            other => return Err(other.unfit(path, kind.forms())),
        };
        let extension = extension(path);
        if is_json(&text, &extension) {
            return Ok(Self::of_json(text, path, kind));
        }
        if kind.may_be_tagged() && !matches!(extension.as_str(), "csv" | "tsv") && trec::begins(text.first_line()) {
            return Ok(Self::Tagged(text.into_lines()));
        }
        let mut lines = text.into_lines();
        if lines.sample()?.is_empty() {
            return Ok(Self::Empty);
        }
        let layout = kind.layout(&mut lines, notes)?;
        Ok(Self::Delimited(lines, layout))
    }

    fn of_json(text: Text<'a>, path: &Path, kind: &dyn TableKind) -> Self {
        if text.start().starts_with('[') {
            return Self::JsonRecords(JsonStream::new(text));
        }
        let first = FirstObject::of(text.start());
        if !first.is_followed && kind.is_dictionary(&first, path) {
            Self::JsonDictionary(JsonStream::new(text))
        } else if first.is_one_line {
            Self::JsonLines(text.into_lines())
        } else {
            Self::JsonRecords(JsonStream::new(text))
        }
    }

    /// The format that the file is read as, for a preview.
    pub fn form(&self) -> String {
        match self {
            Self::Columnar(table) => table.form().into(),
            Self::JsonLines(_) => "JSON Lines".into(),
            Self::JsonRecords(_) => "JSON records".into(),
            Self::JsonDictionary(_) => "a JSON dictionary".into(),
            Self::Tagged(_) => "TREC tagged text".into(),
            Self::Delimited(_, layout) => layout.form(),
            Self::Empty => "an empty file".into(),
        }
    }

    /// Whether the columns are known only by their positions.
    pub fn lacks_header(&self) -> bool {
        matches!(self, Self::Delimited(_, layout) if layout.header_line == 0)
    }

    /// Calls `visit` with each row.
    pub fn visit(self, kind: &dyn TableKind, notes: &Notes, visit: Visit<'_>) -> Result<()> {
        let visited = match self {
            Self::Columnar(mut table) => {
                table.visit_rows(|place, batch, row| visit(place, &columnar::fields(batch, row)?))
            }
            Self::JsonLines(mut lines) => visit_json_lines(&mut lines, visit),
            Self::JsonRecords(mut json) => visit_json_records(&mut json, visit),
            Self::JsonDictionary(mut json) => kind.visit_dictionary(&mut json, visit).and_then(|()| json.expect_end()),
            Self::Tagged(mut lines) => trec::visit_records(&mut lines, visit),
            Self::Delimited(mut lines, layout) => layout.visit(&mut lines, notes, visit),
            Self::Empty => Ok(()),
        };
        match visited {
            Err(error) if std::error::Error::source(&error).is_some_and(|source| source.is::<SeenEnough>()) => Ok(()),
            other => other,
        }
    }
}

fn visit_json_lines(lines: &mut Lines<'_>, visit: Visit<'_>) -> Result<()> {
    while lines.advance_to_text()? {
        let place = Place::Line(lines.number);
        let fields = json::fields(&lines.line).map_err(|error| error.within("each line must be one JSON object"));
        fields.and_then(|fields| visit(place, &fields)).map_err(|error| place.blame(&lines.path, error))?;
    }
    Ok(())
}

fn visit_json_records(json: &mut JsonStream<'_>, visit: Visit<'_>) -> Result<()> {
    if json.peek()? == Some(b'[') {
        json.visit_rows(|place, text| visit(place, &fields_of_item(text)?))?;
        return json.expect_end();
    }
    while json.peek()?.is_some() {
        let (place, text) = json.take_value()?;
        json::fields(&text).and_then(|fields| visit(place, &fields)).map_err(|error| place.blame(&json.path, error))?;
    }
    Ok(())
}

/// In an array, a record may also be a list of cells, or a text alone.
fn fields_of_item(text: &str) -> Result<Vec<Field<'_>>> {
    if text.starts_with('[') {
        let cells = json::items(text)?;
        check_column_count(cells.len())?;
        return Ok(numbered(cells.len()).into_iter().map(Into::into).zip(cells).collect());
    }
    if text.starts_with('"') {
        return Ok(vec![("text".into(), json::parse_value(text)?)]);
    }
    json::fields(text)
}

/// Gives `{id: value}` as rows. A value that is an object is the row's other fields; any other is called `value_name`.
pub fn visit_by_id(json: &mut JsonStream<'_>, value_name: &str, visit: Visit<'_>) -> Result<()> {
    let mut records = 0;
    json.visit_entries(|json, id| {
        let (_, text) = json.take_value()?;
        records += 1;
        let place = Place::Row(records);
        let mut row = || {
            let mut fields = if text.starts_with('{') {
                json::fields(&text)?
            } else {
                vec![(value_name.into(), json::parse_value(&text)?)]
            };
            // A record may repeat its key. If it has another `_id`, the two columns of that name are refused.
            fields.retain(|(name, value)| name != "_id" || value.as_text(name).ok() != Some(&id));
            fields.insert(0, ("_id".into(), Value::Text(id.as_str().into())));
            visit(place, &fields)
        };
        row().map_err(|error| place.blame(&json.path, error))
    })
}
