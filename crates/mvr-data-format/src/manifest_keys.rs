//! The rules for a manifest's keys.

use std::fmt::Display;

use arrow_schema::SchemaRef;
use serde_json::{Map, Value};

use super::{EmbeddedObjectSchema, PackageKind, RawObjectSchema, VectorConfig, VectorDtypes};
use crate::error::{Error, Result, RuleCode};
use crate::limits;
use crate::text::quoted;

type Keys = Map<String, Value>;

fn invalid(message: impl Display) -> Error {
    Error::broken(RuleCode::ManifestInvalid, message)
}

fn wrong_value(key: &str, wanted: &str, found: Option<&Value>) -> Error {
    let found = match found {
        None => "it is absent".into(),
        Some(Value::String(text)) => format!("it is {}", quoted(text)),
        Some(Value::Array(_)) => "it is a list".into(),
        Some(Value::Object(_)) => "it is an object".into(),
        Some(other) => format!("it is {other}"),
    };
    invalid(format!("key \"{key}\" must be {wanted}, but {found}"))
}

/// The string at the last part of the dotted `key`.
fn non_empty<'a>(keys: &'a Keys, key: &str) -> Result<&'a str> {
    let value = key.rsplit('.').next().and_then(|name| keys.get(name));
    value
        .and_then(Value::as_str)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| wrong_value(key, "a non-empty string", value))
}

fn check_optional(keys: &Keys, key: &str, wanted: &str, fits: impl Fn(&Value) -> bool) -> Result<()> {
    match keys.get(key) {
        Some(value) if !fits(value) => Err(wrong_value(key, wanted, Some(value))),
        _ => Ok(()),
    }
}

pub(super) fn parse(bytes: &[u8]) -> Result<Keys> {
    limits::MANIFEST_BYTES.check(bytes.len() as u64, "its size in bytes")?;
    serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
        .map_err(|error| invalid(format!("is not a JSON object in UTF-8: {error}")))
}

/// Checks every key, and returns the vectors' description and the objects' schema.
pub(super) fn check(keys: &Keys) -> Result<(Option<VectorConfig>, SchemaRef)> {
    check_optional(keys, "format", "\"mvr-data\"", |value| value == "mvr-data")?;
    // Before the other keys, which a later version may have changed.
    check_version(non_empty(keys, "format_version")?)?;
    let kind =
        non_empty(keys, "kind")?.parse().map_err(|_| wrong_value("kind", "raw or embedded", keys.get("kind")))?;
    non_empty(keys, "data_name")?;
    non_empty(keys, "data_version")?;
    for key in ["description", "license", "source"] {
        check_optional(keys, key, "a string", Value::is_string)?;
    }
    check_optional(keys, "extensions", "an object", Value::is_object)?;
    match kind {
        PackageKind::Raw => Ok((None, RawObjectSchema::make())),
        PackageKind::Embedded => check_vector(keys.get("vector")),
    }
}

fn check_version(version: &str) -> Result<()> {
    let major = version.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    if matches!(major.trim_start_matches('0'), "" | "1") {
        return Ok(());
    }
    let message = format!("format_version is {}, and this release reads version 1; upgrade MVR-Data", quoted(version));
    Err(Error::broken(RuleCode::FormatUnsupported, message))
}

fn check_vector(value: Option<&Value>) -> Result<(Option<VectorConfig>, SchemaRef)> {
    let keys = value.and_then(Value::as_object).ok_or_else(|| wrong_value("vector", "an object", value))?;
    let dtype = VectorDtypes::parse(non_empty(keys, "vector.dtype")?)
        .map_err(|error| invalid(format!("key \"vector.dtype\": {error}")))?;
    let bad_dimension = || wrong_value("vector.dimension", "an integer from 1 to 2147483647", keys.get("dimension"));
    let dimension = keys.get("dimension").and_then(Value::as_u64).and_then(|size| usize::try_from(size).ok());
    let dimension = dimension.ok_or_else(bad_dimension)?;
    let schema = EmbeddedObjectSchema::make(dimension, &dtype).map_err(|_| bad_dimension())?;
    Ok((Some(VectorConfig { dimension, dtype, scoring: non_empty(keys, "vector.scoring")?.into() }), schema))
}
