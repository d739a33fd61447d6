//! One spelling for a record's metadata, so that a package's digest does not depend on how its source was formatted.

use mvr_data::text::quoted;
use mvr_data::{Error, Result};

use super::value::{fields, items, string};
use crate::record::{Field, Value};

const DEEPEST: usize = 128;

/// Writes fields as one JSON object, whose text does not depend on how the source spaced, escaped and ordered them.
pub fn canonical_object(fields: Vec<Field<'_>>) -> Result<String> {
    object_at(fields, 0)
}

fn object_at(mut fields: Vec<Field<'_>>, depth: usize) -> Result<String> {
    fields.sort_by(|(left, _), (right, _)| left.cmp(right));
    let entry = |(key, value): &Field<'_>| Ok(format!("{}:{}", string(key), value_at(value, key, depth)?));
    Ok(format!("{{{}}}", fields.iter().map(entry).collect::<Result<Vec<_>>>()?.join(",")))
}

fn value_at(value: &Value<'_>, key: &str, depth: usize) -> Result<String> {
    if depth >= DEEPEST {
        return Err(Error::invalid(format!("{} is nested more than {DEEPEST} deep", quoted(key))));
    }
    match value {
        Value::Text(text) => Ok(string(text)),
        Value::Json(json) if json.starts_with('{') => object_at(fields(json)?, depth + 1),
        Value::Json(json) if json.starts_with('[') => {
            let spelled: Result<Vec<_>> = items(json)?.iter().map(|item| value_at(item, key, depth + 1)).collect();
            Ok(format!("[{}]", spelled?.join(",")))
        }
        Value::Json(json) => Ok(json.to_string()),
        Value::Null | Value::Media(_) => Ok("null".into()),
    }
}
