//! Files that are one list: of IDs, or of lengths.

use std::path::Path;

use mvr_data::internal::errors::InFile;
use mvr_data::internal::text::{listed, quoted};
use mvr_data::{Error, Result, TableRole};
use serde_json::value::RawValue;

use super::Source;
use super::json::{self, Entries};
use super::lines::Lines;
use super::npy::Array;
use super::paths::extension;
use super::record::{Place, Value};

const WANTED: &str = "a list: text with one entry a line, JSON or npy";

/// A JSON object may hold a list for each role, under one of these keys.
fn keys_of(role: TableRole) -> &'static [&'static str] {
    if role == TableRole::query() { &["query", "queries"] } else { &["base", "documents", "docs", "corpus"] }
}

/// An ID may start with a bracket, so it takes more than that to be JSON.
pub(crate) fn begins_like_json(line: &str) -> bool {
    line.starts_with(['[', '{']) && (line.len() == 1 || line[1..].starts_with('"') || line.contains(','))
}

fn visit_text(
    lines: &mut Lines,
    role: TableRole,
    mut visit: impl FnMut(Place, &Value<'_>) -> Result<()>,
) -> Result<()> {
    let (first, path) = (lines.first()?, lines.path().to_owned());
    let is_json = begins_like_json(&first) || (first.starts_with(['[', '{']) && extension(&path) == "json");
    if !is_json {
        while lines.advance_to_text()? {
            let place = Place::Line(lines.number());
            visit(place, &Value::Text(lines.line().into())).map_err(|error| place.blame(&path, error))?;
        }
        return Ok(());
    }
    let text = lines.rest()?;
    let mut list = text.as_str();
    if first.starts_with('{') {
        let Entries(entries) = json::parse(list).in_file(&path)?;
        let found = entries.iter().find(|(key, _)| keys_of(role).contains(&&**key));
        let absent = || Error::invalid(format!("must be a list, or hold one under one of {}", listed(keys_of(role))));
        list = found.ok_or_else(absent).in_file(&path)?.1.get();
    }
    for (place, raw) in (1..).map(Place::Row).zip(json::parse::<Vec<&RawValue>>(list).in_file(&path)?) {
        json::value(raw).and_then(|value| visit(place, &value)).map_err(|error| place.blame(&path, error))?;
    }
    Ok(())
}

pub(crate) fn visit_array_ids(array: &Array, mut visit: impl FnMut(Place, &str) -> Result<()>) -> Result<()> {
    let mut row = 0;
    array.visit_texts(|id| {
        row += 1;
        visit(Place::Row(row), id).map_err(|error| Place::Row(row).blame(&array.path, error))
    })
}

pub(crate) fn visit_ids(path: &Path, role: TableRole, mut visit: impl FnMut(Place, &str) -> Result<()>) -> Result<()> {
    match Source::open(path)? {
        Source::Npy(file) => visit_array_ids(&Array::map(&file, path)?, visit),
        Source::Text(mut lines) => visit_text(&mut lines, role, |place, value| match value.as_id("the list")? {
            id if matches!(place, Place::Line(_)) && id.contains('\t') => {
                Err(Error::invalid("holds a tab; give one ID a line, as `cut -f1` does"))
            }
            id => visit(place, id),
        }),
        other => Err(other.unfit(path, WANTED)),
    }
}

fn whole(length: f64) -> Option<usize> {
    ((0.0..=1e15).contains(&length) && length.fract() == 0.0).then_some(length as usize)
}

fn not_a_length(text: &str) -> Error {
    Error::invalid(format!("{} is not a length, which is a whole number of 0 or more", quoted(text)))
}

pub(crate) fn array_lengths(array: &Array) -> Result<Vec<usize>> {
    let values = array.floats(0..array.list_length("lengths")?)?;
    let blame = |row, value: f64| Place::Row(row).blame(&array.path, not_a_length(&value.to_string()));
    values.into_iter().zip(1..).map(|(value, row)| whole(value).ok_or_else(|| blame(row, value))).collect()
}

pub(crate) fn read_lengths(path: &Path, role: TableRole) -> Result<Vec<usize>> {
    let mut lengths = Vec::new();
    match Source::open(path)? {
        Source::Npy(file) => return array_lengths(&Array::map(&file, path)?),
        Source::Text(mut lines) => visit_text(&mut lines, role, |_, value| {
            let text = value.as_text("the list")?;
            lengths.push(text.trim().parse().ok().and_then(whole).ok_or_else(|| not_a_length(text))?);
            Ok(())
        })?,
        other => return Err(other.unfit(path, WANTED)),
    }
    Ok(lengths)
}
