//! JSON Lines, and JSON values whose numbers stay as they are written.

use std::borrow::Cow;
use std::fmt;

use mvr_data::internal::text::quoted;
use mvr_data::{Error, Result};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::lines::Lines;
use super::record::{Field, Place, Value, Visit};

const DEEPEST: usize = 128;

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's entries in order, repeated keys too.
pub(crate) struct Entries<'a>(pub(crate) Vec<(Cow<'a, str>, &'a RawValue)>);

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
        while let Some((Text(key), value)) = map.next_entry()? {
            self.0.push((key, value));
        }
        Ok(self)
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let cause = error.to_string().replace(" at line 1 column", " at column");
        Error::invalid(format!("the JSON cannot be read: {}", cause.chars().take(300).collect::<String>()))
    })
}

pub(crate) fn value(raw: &RawValue) -> Result<Value<'_>> {
    Ok(match raw.get() {
        "null" => Value::Null,
        text if text.starts_with('"') && !text.contains('\\') => Value::Text(text[1..text.len() - 1].into()),
        text if text.starts_with('"') => Value::Text(parse::<Text<'_>>(text)?.0),
        other => Value::Json(other.into()),
    })
}

pub(crate) fn fields(line: &str) -> Result<Vec<Field<'_>>> {
    if line.trim_start().starts_with('[') {
        return Err(Error::invalid("holds a JSON array; write one object a line, as `jq -c '.[]'` does"));
    }
    let Entries(entries) = parse(line).map_err(|error| error.within("each line must be one JSON object"))?;
    entries.into_iter().map(|(key, raw)| Ok((key, value(raw)?))).collect()
}

pub(crate) fn visit_lines(lines: &mut Lines, visit: Visit<'_>) -> Result<()> {
    while lines.advance_to_text()? {
        let place = Place::Line(lines.number());
        let visited = fields(lines.line()).and_then(|fields| visit(place, &fields));
        visited.map_err(|error| place.blame(lines.path(), error))?;
    }
    Ok(())
}

pub(crate) fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Fields as one object, spelled the same however the source spaced, escaped and ordered it.
pub(crate) fn canonical_object(fields: Vec<Field<'_>>) -> Result<String> {
    object_at(fields, 0)
}

fn object_at(mut fields: Vec<Field<'_>>, depth: usize) -> Result<String> {
    fields.sort_by(|(left, _), (right, _)| left.cmp(right));
    let entry = |(key, value): &Field<'_>| Ok(format!("{}:{}", string(key), value_at(value, key, depth)?));
    Ok(format!("{{{}}}", fields.iter().map(entry).collect::<Result<Vec<_>>>()?.join(",")))
}

fn value_at(found: &Value<'_>, key: &str, depth: usize) -> Result<String> {
    match found {
        _ if depth >= DEEPEST => Err(Error::invalid(format!("{} is nested more than {DEEPEST} deep", quoted(key)))),
        Value::Text(text) => Ok(string(text)),
        Value::Json(json) if json.starts_with('{') => object_at(fields(json)?, depth + 1),
        Value::Json(json) if json.starts_with('[') => {
            let items = parse::<Vec<&RawValue>>(json)?.into_iter().map(|raw| value_at(&value(raw)?, key, depth + 1));
            Ok(format!("[{}]", items.collect::<Result<Vec<_>>>()?.join(",")))
        }
        Value::Json(json) => Ok(json.to_string()),
        Value::Null | Value::Media(_) => Ok("null".into()),
    }
}
