//! JSON, whose numbers stay as they are written: one value in memory, or a file of any size.

mod canonical;
mod stream;

use std::borrow::Cow;
use std::fmt;

pub use canonical::canonical_object;
use mvr_data::{Error, Result};
use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
pub use stream::JsonStream;

use super::record::{Field, MOST_COLUMNS, Value, check_column_count};

/// A string that is borrowed unless it holds an escape.
#[derive(Deserialize)]
struct JsonString<'a>(#[serde(borrow)] Cow<'a, str>);

/// A record's entries in order, repeated keys too.
pub struct Entries<'a>(pub Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((JsonString(key), value)) = map.next_entry()? {
            self.0.push((key, value));
            check_column_count(self.0.len()).map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}

/// An array's items. Past [`MOST_ITEMS`] it is refused before they take much memory.
struct Items<'a>(Vec<&'a RawValue>);

/// A list is a row's cells, a mask, or one query's objects.
const MOST_ITEMS: usize = 10 * MOST_COLUMNS;

impl<'de> Deserialize<'de> for Items<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Items(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Items<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            if self.0.len() == MOST_ITEMS {
                return Err(de::Error::custom(format!("a list has more than {MOST_ITEMS} items, which is the limit")));
            }
            self.0.push(item);
        }
        Ok(self)
    }
}

/// What can be seen of a file's first object in the file's first few kilobytes.
#[derive(Debug, Default)]
pub struct FirstObject {
    pub keys: Vec<String>,
    /// Whether any value so far is a string, a number or a literal, as those of a record are.
    pub holds_plain_value: bool,
    /// Whether it ends on its first line.
    pub(crate) is_one_line: bool,
    /// Whether more follows its end.
    pub(crate) is_followed: bool,
}

impl FirstObject {
    pub fn of(start: &str) -> Self {
        let mut first = Self::default();
        // It may be cut anywhere, and the keys before the cut are kept.
        let _perhaps_cut = serde_json::Deserializer::from_str(start).deserialize_map(&mut first);
        let mut values = serde_json::Deserializer::from_str(start).into_iter::<IgnoredAny>();
        if let Some(Ok(_)) = values.next() {
            let (object, rest) = start.split_at(values.byte_offset());
            first.is_one_line = !object.contains('\n');
            first.is_followed = !rest.trim().is_empty();
        }
        first
    }
}

impl<'de> Visitor<'de> for &mut FirstObject {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key()? {
            self.keys.push(key);
            self.holds_plain_value |= !map.next_value::<&RawValue>()?.get().starts_with(['{', '[']);
        }
        Ok(())
    }
}

pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let at_fault = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
        if at_fault.starts_with("NaN") || at_fault.starts_with("Infinity") {
            return Error::invalid("holds NaN or Infinity, which JSON does not have; write null for a missing value");
        }
        let cause = error.to_string().replace(" at line 1 column", " at column").replace(" at line ", " at its line ");
        Error::invalid(format!("the JSON cannot be read: {}", cause.chars().take(300).collect::<String>()))
    })
}

pub fn value(raw: &RawValue) -> Result<Value<'_>> {
    Ok(match raw.get() {
        "null" => Value::Null,
        text if text.starts_with('"') && !text.contains('\\') => Value::Text(text[1..text.len() - 1].into()),
        text if text.starts_with('"') => Value::Text(parse::<JsonString<'_>>(text)?.0),
        other => Value::Json(other.into()),
    })
}

/// Any one JSON value.
pub(crate) fn parse_value(text: &str) -> Result<Value<'_>> {
    value(parse(text)?)
}

/// The items of a JSON array.
pub fn items(array: &str) -> Result<Vec<Value<'_>>> {
    let Items(items) = parse(array)?;
    items.into_iter().map(value).collect()
}

/// The entries of a JSON object.
pub fn fields(object: &str) -> Result<Vec<Field<'_>>> {
    let Entries(entries) = parse(object)?;
    entries.into_iter().map(|(key, raw)| Ok((key, value(raw)?))).collect()
}

/// Text as a JSON string.
pub fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
