//! The ways into a nested column, and the values at their ends.

use itertools::Itertools;
use mvr_data::text::quoted;
use mvr_data::{Error, Result};

use super::aliases::{NUMBERS, OBJECT_LISTS};
use super::printed::{inside_brackets, list_as_json};
use crate::json;
use crate::names::{has_digit, is_usual};
use crate::record::{Field, Value};

/// How many steps a path may have, and how many lists deep its values may lie.
const DEEPEST: usize = 6;
/// Further fields of a record are not looked at.
const MOST_FIELDS: usize = 32;

/// One step into a value. Lists on the way are entered without one.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Step {
    /// From a text to the list that is printed in it.
    Printed,
    /// From a text to the items that are joined in it.
    Split,
    Field(String),
    /// To one member of a tuple such as `[object, score]`.
    Member(usize),
    /// To the objects of `{object: value}`.
    Keys,
    /// To the values of `{object: value}`.
    Values,
}

/// A column of a table, or a field somewhere inside one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct FieldPath {
    /// The table's column in which the path starts.
    pub(super) column: String,
    /// The whole path, such as `hits.id`.
    pub(super) name: String,
    steps: Vec<Step>,
}

/// The values that one row has at a path.
#[derive(Default)]
pub(super) struct Found {
    pub(super) values: Vec<Value<'static>>,
    /// Whether the values were in a list, even if there is only one.
    pub(super) is_list: bool,
}

#[inline]
fn json_of<'v>(value: &'v Value<'_>, opening: char) -> Option<&'v str> {
    match value {
        Value::Json(text) if text.starts_with(opening) => Some(text),
        _ => None,
    }
}

#[inline]
pub(super) fn is_list(value: &Value<'_>) -> bool {
    json_of(value, '[').is_some()
}

/// The IDs that are joined in a text, by the first separator that it has.
pub(super) fn split_joined(text: &str) -> impl Iterator<Item = &str> {
    let separator = [';', '|', '\n', ','].into_iter().find(|mark| text.contains(*mark)).unwrap_or(' ');
    text.split(separator).map(str::trim).filter(|item| !item.is_empty())
}

impl FieldPath {
    pub(super) fn of_column(column: &str) -> Self {
        Self { column: column.into(), name: column.into(), steps: Vec::new() }
    }

    /// Whether the values are the column's own.
    pub(super) fn is_direct(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether the path leads to one of several fields in its column.
    pub(super) fn is_nested(&self) -> bool {
        self.name != self.column
    }

    fn then(&self, step: Step) -> Self {
        let name = match &step {
            Step::Printed | Step::Split => self.name.clone(),
            Step::Field(name) => format!("{}.{name}", self.name),
            Step::Member(position) => format!("{}.{position}", self.name),
            Step::Keys => format!("{}.id", self.name),
            Step::Values => format!("{}.score", self.name),
        };
        Self { column: self.column.clone(), name, steps: [&self.steps[..], &[step]].concat() }
    }

    /// The path to the items that are joined in each of this path's texts.
    pub(super) fn split(&self) -> Self {
        if self.steps.contains(&Step::Printed) { self.clone() } else { self.then(Step::Split) }
    }

    /// The values at this path in a cell of its column.
    pub(super) fn find(&self, cell: &Value<'_>) -> Result<Found> {
        let mut found = Found::default();
        found.add(cell, &self.steps, DEEPEST).map_err(|error| error.within(quoted(&self.column)))?;
        Ok(found)
    }

    /// The paths to all plain values in the `cells` of `column`.
    pub(super) fn all_in(column: &str, cells: &[&Value<'_>]) -> Result<Vec<Self>> {
        let mut path = Self::of_column(column);
        if are_printed_lists(column, cells) {
            path = path.then(Step::Printed);
        }
        let mut paths = Vec::new();
        path.add_ends(cells, &mut paths)?;
        Ok(paths)
    }

    fn add_ends(self, cells: &[&Value<'_>], paths: &mut Vec<Self>) -> Result<()> {
        let found: Vec<_> = cells.iter().map(|cell| self.find(cell)).try_collect()?;
        let values = || found.iter().flat_map(|found| &found.values);
        let records: Vec<_> = values().filter_map(|value| json_of(value, '{')).map(json::fields).try_collect()?;
        let steps = if self.steps.len() >= DEEPEST || paths.len() > 4 * MOST_FIELDS {
            Vec::new()
        } else if let Some(members) = self.tuple_length(cells) {
            (0..members).map(Step::Member).collect()
        } else if found.iter().all(|found| !found.is_list) && self.is_dictionary(&records) {
            vec![Step::Keys, Step::Values]
        } else {
            let names = records.iter().flatten().map(|(name, _)| name).unique().take(MOST_FIELDS);
            names.map(|name| Step::Field(name.to_string())).collect()
        };
        if steps.is_empty() {
            paths.push(self);
            return Ok(());
        }
        steps.into_iter().try_for_each(|step| self.then(step).add_ends(cells, paths))
    }

    /// Whether the `records` are `{object: value}`. The keys of other records are the same in each row.
    fn is_dictionary(&self, records: &[Vec<Field<'_>>]) -> bool {
        let is_entry = |(key, value): &Field<'_>| {
            (value.is_json_scalar() || value.is_empty())
                && key != "id"
                && !NUMBERS.iter().any(|usual| is_usual(usual, key))
        };
        let keys = records.iter().map(|record| Vec::from_iter(record.iter().map(|(key, _)| key)));
        let has_ids =
            !keys.clone().all_equal() || is_usual(OBJECT_LISTS, &self.name) || keys.flatten().all(|key| has_digit(key));
        records.iter().any(|record| !record.is_empty()) && records.iter().flatten().all(is_entry) && has_ids
    }

    /// The length of the tuples that the column lists. A list of lists of IDs has one kind of value, and these have several.
    fn tuple_length(&self, cells: &[&Value<'_>]) -> Option<usize> {
        if self.is_nested() {
            return None;
        }
        let is_printed = !self.is_direct();
        let list_in = |cell: &&Value<'_>| match cell {
            Value::Text(text) if is_printed => list_as_json(text),
            _ => json_of(cell, '[').map(Into::into),
        };
        let lists: Vec<_> = cells.iter().filter_map(list_in).collect();
        let items: Vec<_> = lists.iter().map(|list| json::items(list).ok()).collect::<Option<_>>()?;
        let members = |item| json::items(json_of(item, '[')?).ok();
        let tuples: Vec<_> = items.iter().flatten().map(members).collect::<Option<_>>()?;
        let length = tuples.iter().map(Vec::len).all_equal_value().ok().filter(|length| (2..=4).contains(length))?;
        let kind_at = |at: usize| {
            let all = |test: fn(&str) -> bool| {
                tuples.iter().all(|tuple| matches!(&tuple[at], Value::Json(text) if test(text)))
            };
            (
                all(|_| true),
                all(|text| text.parse::<i64>().is_ok()),
                all(|text| ("0"..="4").contains(&text) && text.len() == 1),
            )
        };
        (!(0..length).map(kind_at).all_equal()).then_some(length)
    }
}

/// Whether every cell is a printed list. `[1]` alone could be an ID, unless the column's name is a plural.
fn are_printed_lists(column: &str, cells: &[&Value<'_>]) -> bool {
    let filled = || cells.iter().filter(|cell| !cell.is_empty());
    let is_bracketed = |cell: &&Value<'_>| matches!(cell, Value::Text(text) if inside_brackets(text).is_some());
    let texts = || filled().filter_map(|cell| cell.plain_text());
    // Tuples of one length, such as `('report.pdf', 3)`, may be IDs themselves.
    let may_be_ids =
        texts().all(|text| text.starts_with('(')) && texts().map(|text| text.matches(',').count()).all_equal();
    filled().all(is_bracketed)
        && (column.ends_with('s') || !may_be_ids)
        && texts().any(|text| (column.ends_with('s') && text.starts_with('[')) || text.contains(['\'', '"', ',', ' ']))
        && (is_usual(OBJECT_LISTS, column) || texts().all(|text| list_as_json(text).is_some()))
}

impl Found {
    fn add(&mut self, value: &Value<'_>, steps: &[Step], depth: usize) -> Result<()> {
        if let Some(list) = json_of(value, '[').filter(|_| depth > 0) {
            let items = json::items(list)?;
            if let [Step::Member(position), rest @ ..] = steps
                && self.is_list
                && depth < DEEPEST
            {
                return self.add(items.get(*position).unwrap_or(&Value::Null), rest, depth - 1);
            }
            self.is_list = true;
            return items.iter().try_for_each(|item| self.add(item, steps, depth - 1));
        }
        match (steps, value, json_of(value, '{')) {
            ([Step::Printed, rest @ ..], Value::Text(text), _) if text.starts_with(['[', '(', '{']) => {
                let list = list_as_json(text).ok_or_else(|| {
                    Error::invalid(
                        "is a list written as text, and cannot be read; give the file as JSON Lines or Parquet",
                    )
                })?;
                return self.add(&Value::Json(list.into()), rest, depth);
            }
            ([Step::Printed, rest @ ..], ..) => return self.add(value, rest, depth),
            ([Step::Split], Value::Text(text), _) => {
                self.values.extend(split_joined(text).map(|item| Value::Text(item.to_owned().into())));
                self.is_list |= self.values.len() != 1;
            }
            ([] | [Step::Split], ..) => self.values.push(value.to_owned_value()),
            ([Step::Field(name), rest @ ..], _, Some(record)) => {
                let fields = json::fields(record)?;
                let field = fields.iter().find(|(own, _)| own == name);
                return self.add(field.map_or(&Value::Null, |(_, value)| value), rest, depth);
            }
            ([step @ (Step::Keys | Step::Values), ..], _, Some(record)) => {
                self.is_list = true;
                // Arrow stores dictionaries as one struct of all their keys, with nulls for those that a row lacks.
                for (key, value) in json::fields(record)?.iter().filter(|(_, value)| !matches!(value, Value::Null)) {
                    let key = || Value::Text(key.to_string().into());
                    self.values.push(if *step == Step::Keys { key() } else { value.to_owned_value() });
                }
            }
            _ if value.is_empty() => self.values.push(Value::Null),
            _ => return Err(Error::invalid("has another shape than in the first rows")),
        }
        Ok(())
    }
}
