//! One row of any kind of table.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use mvr_data::text::quoted;
use mvr_data::{Error, Result};

/// The most cells or keys in one row. Each costs tens of bytes, so a long line of separators would take gigabytes.
pub(crate) const MOST_COLUMNS: usize = 100_000;

pub(crate) fn check_column_count(count: usize) -> Result<()> {
    if count > MOST_COLUMNS {
        return Err(Error::invalid(format!("has more than {MOST_COLUMNS} columns, which is the limit")));
    }
    Ok(())
}

/// Where in its file a row is, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Line(u64),
    Row(u64),
    /// The file is one row.
    Whole,
}

impl Place {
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
    pub fn push(&mut self, path: &Path, place: Place) {
        if self.files.last().is_none_or(|(_, last, _)| last.as_os_str() != path.as_os_str()) {
            self.files.push((self.numbers.len(), path.into(), place));
        }
        let number = if let Place::Line(number) | Place::Row(number) = place { number } else { 0 };
        self.numbers.push(number.try_into().unwrap_or(u32::MAX));
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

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

#[derive(Debug, Clone)]
pub enum Value<'a> {
    Null,
    Text(Cow<'a, str>),
    /// Any other JSON value as it is written, so that no number is rounded.
    Json(Cow<'a, str>),
    Media(Vec<Media<'a>>),
}

/// Bytes that become a component.
#[derive(Debug, Clone)]
pub struct Media<'a> {
    pub component_id: Cow<'a, str>,
    pub media_type: &'a str,
    pub modality: &'a str,
    pub bytes: &'a [u8],
}

pub type Field<'a> = (Cow<'a, str>, Value<'a>);

/// Takes each row of a file. Its errors get the row's place.
pub type Visit<'v> = &'v mut dyn FnMut(Place, &[Field<'_>]) -> Result<()>;

impl Value<'_> {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Text(text) => text.is_empty(),
            Self::Json(json) => json.starts_with(['[', '{']) && json[1..json.len() - 1].trim().is_empty(),
            Self::Media(parts) => parts.is_empty(),
        }
    }

    /// The value as text. A number is its digits, and null is empty.
    pub fn as_text(&self, name: &str) -> Result<&str> {
        match self {
            Self::Null => Ok(""),
            Self::Text(text) => Ok(text),
            Self::Json(json) if !json.starts_with(['[', '{']) => Ok(json),
            Self::Json(json) if json[1..].trim_start().starts_with("\"0\":") => Err(Error::invalid(format!(
                "{} holds a whole column; with pandas, save the table by to_json(orient=\"records\")",
                quoted(name)
            ))),
            _ => Err(Error::invalid(format!("{} holds a list, an object or bytes, and must hold text", quoted(name)))),
        }
    }

    /// The value as an ID. `7.0` might be `7` or itself, so only whole numbers are taken.
    pub fn as_id(&self, name: &str) -> Result<&str> {
        match self.as_text(name)? {
            "" => Err(Error::invalid(format!("the ID in {} is empty", quoted(name)))),
            id if matches!(self, Self::Json(_)) && !id.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') => {
                Err(Error::invalid(format!("the ID in {} is {id}, and must be text or an integer", quoted(name))))
            }
            id => Ok(id),
        }
    }
}
