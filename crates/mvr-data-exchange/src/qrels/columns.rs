//! From a row with named columns to its judgments.

use mvr_data::format::rows::Judgment;
use mvr_data::text::{counted, quoted};
use mvr_data::{Error, JudgmentOptions, Result};
use mvr_data_files::json;
use mvr_data_files::names::{self};
use mvr_data_files::pairs::{OBJECTS, PairColumns, QUERIES};
use mvr_data_files::record::{Field, Value};
use mvr_data_files::roles::{ColumnRole, NamedRoles};

use super::file::QrelsInput;
use super::labels::LabelReader;
use super::layout::{LABEL_LISTS, LABELS, OBJECT_LISTS, QrelsTable, ROUNDS, ROW_IDS, SPLITS};

/// The position of each column that is used.
pub(super) struct JudgmentColumns {
    query: usize,
    object: usize,
    label: Option<usize>,
    /// TREC's second column, which is the pool unless it is `0` or `Q0`.
    round: Option<usize>,
    pool: Option<usize>,
    split: Option<usize>,
    source: Option<usize>,
}

impl JudgmentColumns {
    pub(super) fn by_names(columns: &[&str]) -> Result<Self> {
        let advice = QrelsTable::advice(columns);
        let find = |aliases, what| names::find(aliases, columns, what, &advice);
        let single = find(OBJECTS, "the object's ID")?;
        let list = find(OBJECT_LISTS, "the objects' IDs")?;
        // A list wins over a column such as `passage`, which then holds a text, but not over one such as `doc_id`.
        let list = list.filter(|_| single.is_none_or(|at| names::is_usual(&OBJECTS[OBJECTS.len() - 1..], columns[at])));
        let row_id = if list.is_some() { find(ROW_IDS, "the query's ID")? } else { None };
        let query = if row_id.is_some() { row_id } else { find(QUERIES, "the query's ID")? };
        let plan = Self {
            query: query.ok_or_else(|| QrelsTable::no_column("the query's ID", columns))?,
            object: list.or(single).ok_or_else(|| QrelsTable::no_column("the object's ID", columns))?,
            label: match find(LABELS, "the label")? {
                None if list.is_some() => find(LABEL_LISTS, "the labels")?,
                label => label,
            },
            round: find(ROUNDS, "the pool")?,
            pool: find(&[&["poolid"]], "the pool")?,
            split: find(SPLITS, "the split")?,
            source: find(&[&["judgmentsource"]], "the source")?,
        };
        let understood = 2 + [plan.round, plan.pool, plan.split, plan.source].iter().flatten().count();
        // A column of another name may hold the labels, and then 1 would be wrong.
        if plan.label.is_none() && columns.len() > understood && list.is_none() {
            return Err(QrelsTable::no_column("the label", columns));
        }
        Ok(plan)
    }

    pub(super) fn by_roles(roles: &mut NamedRoles<'_>, columns: &[&str]) -> Result<Self> {
        let mut find = |role| roles.find(role, columns);
        let query = find(ColumnRole::Query)?.ok_or_else(|| QrelsTable::no_column("the query's ID", columns))?;
        let object = find(ColumnRole::Object)?.ok_or_else(|| QrelsTable::no_column("the object's ID", columns))?;
        let label = find(ColumnRole::Label)?;
        let round = find(ColumnRole::Pool)?;
        // There is no role for it, and without it the file's splits would run together.
        let split = names::find(SPLITS, columns, "the split", "rename one")?;
        let split = split.filter(|&at| ![Some(query), Some(object), label, round].contains(&Some(at)));
        Ok(Self { query, object, label, round, pool: None, split, source: None })
    }

    pub(super) fn describe(&self, columns: &[&str]) -> String {
        let choices = [
            (&[self.query][..], "query"),
            (&[self.object], "object"),
            (self.label.as_slice(), "label"),
            (self.round.as_slice(), "pool, unless 0 or Q0"),
            (self.pool.as_slice(), "pool"),
            (self.split.as_slice(), "split"),
            (self.source.as_slice(), "source"),
        ];
        names::describe_choices(columns, &choices)
    }

    /// Calls `visit` with each judgment in a row of `file`.
    pub(super) fn read(
        &self,
        fields: &[Field<'_>],
        file: &QrelsInput,
        labels: &LabelReader<'_>,
        mut visit: impl FnMut(Judgment<'_>) -> Result<()>,
    ) -> Result<()> {
        let defaults = JudgmentOptions::default();
        let text = |at: usize| fields[at].1.as_text(&fields[at].0);
        let filled = |at: Option<usize>| -> Result<_> { Ok(at.map(text).transpose()?.filter(|text| !text.is_empty())) };
        let split_type = match (file.given_split.as_deref(), filled(self.split)?) {
            (Some(given), Some(own)) if given != own => {
                let message = format!("is of the split {}, and the file is given as {}", quoted(own), quoted(given));
                return Err(Error::invalid(message));
            }
            (given, own) => given.or(own).or(file.named_split).unwrap_or(defaults.split_type),
        };
        let round = filled(self.round)?.filter(|round| *round != "0" && !round.eq_ignore_ascii_case("Q0"));
        let shared = Judgment {
            query_id: fields[self.query].1.as_id(&fields[self.query].0)?,
            object_id: "",
            relevance: 1,
            split_type,
            judgment_source: filled(self.source)?.unwrap_or(defaults.judgment_source),
            pool_id: filled(self.pool)?.or(round).unwrap_or(defaults.pool_id),
        };
        let (name, objects) = &fields[self.object];
        let label_name = self.label.map_or("", |at| &fields[at].0);
        let label = self.label.map(|at| &fields[at].1);
        let mut judge = |object: &Value<'_>, label: Option<&Value<'_>>| {
            let relevance = match label {
                Some(label) => labels.read(label.as_text(label_name)?)?,
                None => shared.relevance,
            };
            visit(Judgment { object_id: object.as_id(name)?, relevance, ..shared })
        };
        let Some(objects) = listed_objects(name, objects)? else { return judge(objects, label) };
        match label {
            Some(Value::Json(list)) if list.starts_with('[') => {
                let labels = json::items(list)?;
                if labels.len() != objects.len() {
                    let counts = format!("{} and {}", counted(objects.len(), "object"), counted(labels.len(), "label"));
                    return Err(Error::invalid(format!("lists {counts}")));
                }
                objects.iter().zip(&labels).try_for_each(|(object, label)| judge(object, Some(label)))
            }
            _ => objects.iter().try_for_each(|object| judge(object, label)),
        }
    }
}

/// The objects in a cell of the column `name`, or `None` if the cell is one ID.
fn listed_objects<'a>(name: &str, cell: &'a Value<'_>) -> Result<Option<Vec<Value<'a>>>> {
    match cell {
        Value::Json(list) if list.starts_with('[') => json::items(list).map(Some),
        Value::Null if names::is_usual(OBJECT_LISTS, name) => Ok(Some(Vec::new())),
        Value::Text(list) if list.starts_with('[') && names::is_usual(OBJECT_LISTS, name) => {
            Err(Error::invalid(format!("{name} is a list written as text; give the file as JSON Lines or Parquet")))
        }
        _ => Ok(None),
    }
}
