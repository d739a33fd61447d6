//! One row of any kind of table.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use mvr_data::text::quoted;
use mvr_data::{Error, Result};

/// The most cells or keys in one row. Each costs tens of bytes, so a long line of separators would take gigabytes.
pub(crate) const MOST_COLUMNS: usize = 100_000;

#[inline]
pub(crate) fn check_column_count(count: usize) -> Result<()> {
    if count > MOST_COLUMNS {
        return Err(Error::invalid(format!("has more than {MOST_COLUMNS} columns, which is the limit")));
    }
    Ok(())
}

/// Where in its file a row is, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// A line of text.
    Line(u64),
    /// A row of a table, or an item of a list.
    Row(u64),
    /// The file is one row.
    Whole,
}

impl Place {
    /// Adds the file and this place to an error, unless it names a file already.
    pub fn blame(self, path: &Path, error: Error) -> Error {
        match self {
            _ if error.path().is_some() => error,
            Self::Line(number) => error.at_line(path, number),
            Self::Row(_) => error.within(self).in_file(path),
            Self::Whole => error.in_file(path),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Row(number) => write!(f, "row {number}"),
            Self::Whole => f.write_str("the whole file"),
        }
    }
}

/// Where each row of a table came from, at four bytes a row, so that a repeat can name both places.
#[derive(Debug, Default)]
pub struct Origins {
    files: Vec<(usize, PathBuf, Place)>,
    numbers: Vec<u32>,
}

impl Origins {
    /// Records the next row's origin.
    pub fn push(&mut self, path: &Path, place: Place) {
        if self.files.last().is_none_or(|(_, last, _)| last.as_os_str() != path.as_os_str()) {
            self.files.push((self.numbers.len(), path.into(), place));
        }
        let number = if let Place::Line(number) | Place::Row(number) = place { number } else { 0 };
        self.numbers.push(number.try_into().unwrap_or(u32::MAX));
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.numbers.len()
    }

    /// A row's file and place, for a message. `row` counts from 0.
    pub fn describe(&self, row: usize) -> String {
        let (_, path, kind) = &self.files[self.files.partition_point(|(first, ..)| *first <= row) - 1];
        let number = self.numbers[row].into();
        match kind {
            Place::Line(_) => format!("{}, {}", path.display(), Place::Line(number)),
            Place::Row(_) => format!("{}, {}", path.display(), Place::Row(number)),
            Place::Whole => path.display().to_string(),
        }
    }
}

/// The value of one cell or JSON field.
#[derive(Debug, Clone)]
pub enum Value<'a> {
    /// A missing value.
    Null,
    /// A string, or any cell of a text file.
    Text(Cow<'a, str>),
    /// Any other JSON value as it is written, so that no number is rounded.
    Json(Cow<'a, str>),
    /// The bytes of one or more pictures, recordings or other files.
    Media(Vec<Media<'a>>),
}

/// A file that is stored in a cell.
#[derive(Debug, Clone)]
pub struct Media<'a> {
    /// The column's name, unless the cell has a name of its own.
    pub component_id: Cow<'a, str>,
    /// The media type, such as `image/png`.
    pub media_type: Cow<'a, str>,
    /// The kind of content, such as `image`.
    pub modality: Cow<'a, str>,
    /// The file's content.
    pub bytes: Cow<'a, [u8]>,
}

/// A column's name, and its value in one row.
pub type Field<'a> = (Cow<'a, str>, Value<'a>);

/// A visitor of rows. The reader adds the row's place to its errors.
pub type Visit<'v> = &'v mut dyn FnMut(Place, &[Field<'_>]) -> Result<()>;

impl Value<'_> {
    /// A copy that borrows nothing.
    pub fn to_owned_value(&self) -> Value<'static> {
        let owned_file = |file: &Media<'_>| Media {
            component_id: file.component_id.to_string().into(),
            media_type: file.media_type.to_string().into(),
            modality: file.modality.to_string().into(),
            bytes: file.bytes.to_vec().into(),
        };
        match self {
            Self::Null => Value::Null,
            Self::Text(text) => Value::Text(text.to_string().into()),
            Self::Json(json) => Value::Json(json.to_string().into()),
            Self::Media(files) => Value::Media(files.iter().map(owned_file).collect()),
        }
    }

    /// The number of bytes in the value.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Null => 0,
            Self::Text(text) | Self::Json(text) => text.len(),
            Self::Media(files) => files.iter().map(|file| file.bytes.len()).sum(),
        }
    }

    /// The value as text, unless it is a list, an object or a file. A number is its digits, and null is empty.
    #[inline]
    pub fn plain_text(&self) -> Option<&str> {
        match self {
            Self::Null => Some(""),
            Self::Text(text) => Some(text),
            Self::Json(json) if !json.starts_with(['[', '{']) => Some(json),
            Self::Json(_) | Self::Media(_) => None,
        }
    }

    /// Whether it is a JSON number, true or false, and not a text that spells one.
    pub(crate) fn is_json_scalar(&self) -> bool {
        matches!(self, Self::Json(_)) && self.plain_text().is_some()
    }

    /// Whether the value is null, or an empty text, list or object.
    #[inline]
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Text(text) => text.is_empty(),
            Self::Json(json) => json.starts_with(['[', '{']) && json[1..json.len() - 1].trim().is_empty(),
            Self::Media(files) => files.is_empty(),
        }
    }

    /// The value of the column `name` as [`Self::plain_text`] gives it, or else an error.
    #[inline]
    pub fn as_text(&self, name: &str) -> Result<&str> {
        self.plain_text().ok_or_else(|| not_text(name))
    }

    /// The value of the column `name` as an ID. A number must be an integer, since `7.0` could mean `7` or `7.0`.
    #[inline]
    pub fn as_id(&self, name: &str) -> Result<&str> {
        let id = self.as_text(name)?;
        let is_integer = || id.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        if id.is_empty() || (matches!(self, Self::Json(_)) && !is_integer()) {
            Err(not_an_id(name, id))
        } else {
            Ok(id)
        }
    }
}

#[cold]
fn not_text(column: &str) -> Error {
    Error::invalid(format!("{} holds a list, an object or bytes, but must hold text", quoted(column)))
}

#[cold]
fn not_an_id(column: &str, text: &str) -> Error {
    let fault = if text.is_empty() { "is empty".into() } else { format!("is {text}, but must be text or an integer") };
    Error::invalid(format!("the ID in {} {fault}", quoted(column)))
}
