//! From a row with named columns to its judgments.

use mvr_data::format::rows::Judgment;
use mvr_data::text::{counted, listed, quoted};
use mvr_data::{Error, JudgmentOptions, Result};
use mvr_data_files::names::{self, MappingCache};
use mvr_data_files::pairs::{OBJECTS, QUERIES};
use mvr_data_files::record::{Field, Place, Value};
use mvr_data_files::roles::{ColumnRole, NamedRoles};
use mvr_data_files::{Notes, json};

use super::file::QrelsInput;
use super::labels::LabelReader;
use super::layout::QrelsTable;
use super::names::{LABEL_LISTS, LABELS, OBJECT_LISTS, ROUNDS, ROW_IDS, advice};

/// Takes each judgment of a file. Its errors get the row's place.
pub(super) type VisitJudgment<'v> = &'v mut dyn FnMut(Place, Judgment<'_>) -> Result<()>;

/// The position of each column that is used.
struct JudgmentColumns {
    query: usize,
    object: usize,
    label: Option<usize>,
    /// TREC's second column, which is the pool unless it is `0` or `Q0`.
    round: Option<usize>,
    pool: Option<usize>,
    split: Option<usize>,
    source: Option<usize>,
}

fn no_column(what: &str, columns: &[&str]) -> Error {
    Error::invalid(format!("no column holds {what}; {}. The columns are {}", advice(columns), listed(columns)))
}

impl JudgmentColumns {
    fn by_names(columns: &[&str]) -> Result<Self> {
        let advice = advice(columns);
        let find = |aliases, what| names::find(aliases, columns, what, &advice);
        let single = find(OBJECTS, "the object's ID")?;
        let list = find(OBJECT_LISTS, "the objects' IDs")?;
        // A list wins over a column such as `passage`, which then holds a text, but not over one such as `doc_id`.
        let list = list.filter(|_| single.is_none_or(|at| names::is_usual(&OBJECTS[OBJECTS.len() - 1..], columns[at])));
        let query = match list {
            Some(_) => {
                find(ROW_IDS, "the query's ID")?.map_or_else(|| find(QUERIES, "the query's ID"), |at| Ok(Some(at)))?
            }
            None => find(QUERIES, "the query's ID")?,
        };
        let plan = Self {
            query: query.ok_or_else(|| no_column("the query's ID", columns))?,
            object: list.or(single).ok_or_else(|| no_column("the object's ID", columns))?,
            label: match find(LABELS, "the label")? {
                None if list.is_some() => find(LABEL_LISTS, "the labels")?,
                label => label,
            },
            round: find(ROUNDS, "the pool")?,
            pool: find(&[&["poolid"]], "the pool")?,
            split: find(&[&["splittype"], &["split"]], "the split")?,
            source: find(&[&["judgmentsource"]], "the source")?,
        };
        let understood = 2 + [plan.round, plan.pool, plan.split, plan.source].iter().flatten().count();
        // A column of another name may hold the labels, and then 1 would be wrong.
        if plan.label.is_none() && columns.len() > understood && list.is_none() {
            return Err(no_column("the label", columns));
        }
        Ok(plan)
    }

    fn by_roles(roles: &mut NamedRoles<'_>, columns: &[&str]) -> Result<Self> {
        let mut plan = Self {
            query: roles.find(ColumnRole::Query, columns)?.ok_or_else(|| no_column("the query's ID", columns))?,
            object: roles.find(ColumnRole::Object, columns)?.ok_or_else(|| no_column("the object's ID", columns))?,
            label: roles.find(ColumnRole::Label, columns)?,
            round: roles.find(ColumnRole::Pool, columns)?,
            pool: None,
            split: None,
            source: None,
        };
        // There is no role for it, and without it the file's splits would run together.
        let taken = [Some(plan.query), Some(plan.object), plan.label, plan.round];
        plan.split = names::find(&[&["splittype"], &["split"]], columns, "the split", "rename one")?;
        plan.split = plan.split.filter(|&at| !taken.contains(&Some(at)));
        Ok(plan)
    }

    fn describe(&self, columns: &[&str]) -> String {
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
}

/// Turns one file's rows into judgments.
pub(super) struct JudgmentRows<'a> {
    file: &'a QrelsInput,
    roles: Option<NamedRoles<'a>>,
    labels: &'a LabelReader<'a>,
    plans: MappingCache<JudgmentColumns>,
    notes: &'a Notes,
    visit: VisitJudgment<'a>,
}

impl<'a> JudgmentRows<'a> {
    pub(super) fn new(file: &'a QrelsInput, kind: &QrelsTable<'a>, notes: &'a Notes, visit: VisitJudgment<'a>) -> Self {
        Self {
            file,
            roles: kind.roles.map(NamedRoles::new),
            labels: kind.labels,
            plans: MappingCache::default(),
            notes,
            visit,
        }
    }

    pub(super) fn take(&mut self, place: Place, fields: &[Field<'_>]) -> Result<()> {
        let plan = self.plans.get(fields, |columns| {
            let plan = match &mut self.roles {
                Some(roles) => JudgmentColumns::by_roles(roles, columns)?,
                None => JudgmentColumns::by_names(columns)?,
            };
            self.notes.show_choice(|| plan.describe(columns));
            Ok(plan)
        })?;
        let defaults = JudgmentOptions::default();
        let text = |at: usize| fields[at].1.as_text(&fields[at].0);
        let filled = |at: Option<usize>| -> Result<_> { Ok(at.map(text).transpose()?.filter(|text| !text.is_empty())) };
        let split_type = match (self.file.given_split.as_deref(), filled(plan.split)?) {
            (Some(given), Some(own)) if given != own => {
                let message = format!("is of the split {}, and the file is given as {}", quoted(own), quoted(given));
                return Err(Error::invalid(message));
            }
            (given, own) => given.or(own).or(self.file.named_split).unwrap_or(defaults.split_type),
        };
        let round = filled(plan.round)?.filter(|round| *round != "0" && !round.eq_ignore_ascii_case("Q0"));
        let shared = Judgment {
            query_id: fields[plan.query].1.as_id(&fields[plan.query].0)?,
            object_id: "",
            relevance: 1,
            split_type,
            judgment_source: filled(plan.source)?.unwrap_or(defaults.judgment_source),
            pool_id: filled(plan.pool)?.or(round).unwrap_or(defaults.pool_id),
        };
        let (name, objects) = &fields[plan.object];
        let label_name = plan.label.map_or("", |at| &fields[at].0);
        let label = plan.label.map(|at| &fields[at].1);
        let mut judge = |object: &Value<'_>, label: Option<&Value<'_>>| {
            let relevance = match label {
                Some(label) => self.labels.read(label.as_text(label_name)?)?,
                None => shared.relevance,
            };
            (self.visit)(place, Judgment { object_id: object.as_id(name)?, relevance, ..shared })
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
