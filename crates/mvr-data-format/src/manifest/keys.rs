//! The rules for a manifest's keys.

use std::fmt::Display;

use serde_json::{Map, Value};

use crate::error::{Error, Result, RuleCode};
use crate::text::quoted;
use crate::{Quantization, limits};

pub(super) type Keys = Map<String, Value>;

/// The versions of the format that this release reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    One,
    Two,
}

pub(super) fn invalid(message: impl Display) -> Error {
    Error::broken(RuleCode::ManifestInvalid, message)
}

pub(super) fn wrong_value(key: &str, wanted: &str, found: Option<&Value>) -> Error {
    let found = match found {
        None => "it is absent".into(),
        Some(Value::String(text)) => format!("it is {}", quoted(text)),
        Some(Value::Array(_)) => "it is a list".into(),
        Some(Value::Object(_)) => "it is an object".into(),
        Some(other) => format!("it is {other}"),
    };
    invalid(format!("key \"{key}\" must be {wanted}, but {found}"))
}

/// The value in `keys` under the last name of the dotted `key`.
fn value_at<'a>(keys: &'a Keys, key: &str) -> Option<&'a Value> {
    keys.get(key.rsplit('.').next()?)
}

pub(super) fn non_empty<'a>(keys: &'a Keys, key: &str) -> Result<&'a str> {
    let value = value_at(keys, key);
    value
        .and_then(Value::as_str)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| wrong_value(key, "a non-empty string", value))
}

pub(super) fn check_optional(keys: &Keys, key: &str, wanted: &str, fits: impl Fn(&Value) -> bool) -> Result<()> {
    match value_at(keys, key) {
        Some(value) if !fits(value) => Err(wrong_value(key, wanted, Some(value))),
        _ => Ok(()),
    }
}

pub(super) fn parse(bytes: &[u8]) -> Result<Keys> {
    limits::MANIFEST_BYTES.check(bytes.len() as u64, "its size in bytes")?;
    serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
        .map_err(|error| invalid(format!("is not a JSON object in UTF-8: {error}")))
}

/// Checks the keys that every manifest has, apart from its kind.
pub(super) fn check(keys: &Keys) -> Result<Version> {
    check_optional(keys, "format", "\"mvr-data\"", |value| value == "mvr-data")?;
    // Before the other keys, which a later version or an unknown feature may have changed.
    let version = check_version(non_empty(keys, "format_version")?)?;
    if version == Version::Two {
        check_features(keys)?;
    }
    non_empty(keys, "data_name")?;
    non_empty(keys, "data_version")?;
    for key in ["description", "license", "source"] {
        check_optional(keys, key, "a string", Value::is_string)?;
    }
    check_optional(keys, "extensions", "an object", Value::is_object)?;
    Ok(version)
}

fn unsupported(cause: String) -> Error {
    Error::broken(RuleCode::FormatUnsupported, format!("{cause}; upgrade MVR-Data"))
}

fn check_version(version: &str) -> Result<Version> {
    let major = version.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let shown = quoted(version);
    match major.trim_start_matches('0') {
        "" | "1" => Ok(Version::One),
        "2" => Ok(Version::Two),
        _ => Err(unsupported(format!("format_version is {shown}, but this release reads versions 1 and 2"))),
    }
}

/// The features in the key `requires`, which only version 2 gives a meaning.
pub(super) fn required_features(keys: &Keys) -> Vec<&str> {
    keys.get("requires").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
}

fn check_features(keys: &Keys) -> Result<()> {
    let is_list_of_strings = |value: &Value| value.as_array().is_some_and(|list| list.iter().all(Value::is_string));
    check_optional(keys, "requires", "a list of strings", is_list_of_strings)?;
    let is_known = |feature: &str| Quantization::ALL.iter().any(|known| known.feature() == feature);
    let Some(unknown) = required_features(keys).into_iter().find(|feature| !is_known(feature)) else { return Ok(()) };
    Err(unsupported(format!("requires the feature {}, which this release lacks", quoted(unknown))))
}
