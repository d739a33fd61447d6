//! From a row with named columns to its judgments.

use mvr_data::internal::format::rows::Judgment;
use mvr_data::internal::text::{listed, quoted};
use mvr_data::{Error, JudgmentOptions, Result};
use serde_json::value::RawValue;

use super::VisitJudgment;
use crate::source::json;
use crate::source::names::{self, ByNames, Usual};
use crate::source::record::{Field, Place, Value};

const QUERIES: Usual = &[&["queryid", "qid", "topicid", "questionid"], &["topic", "query", "question"]];
const OBJECTS: Usual = &[
    &["corpusid", "objectid", "docid", "docno", "documentid", "pid", "passageid", "did", "imageid", "pageid"],
    &["answerpids"],
    &["doc", "document", "passage"],
];
const LABELS: Usual = &[&["relevance", "rel", "label", "score", "grade", "judgment", "relevancescore"]];
const ROUNDS: Usual = &[&["iteration", "iter", "q0", "round", "subtopic", "subtopicid"]];

pub(super) fn is_header(cells: &[impl AsRef<str>]) -> bool {
    let has = |usual| cells.iter().any(|cell| names::is_usual(usual, cell.as_ref()));
    has(QUERIES) && has(OBJECTS) && !cells[0].as_ref().starts_with('#')
}

struct Plan {
    query: usize,
    object: usize,
    label: Option<usize>,
    round: Option<usize>,
    pool: Option<usize>,
    split: Option<usize>,
    source: Option<usize>,
}

impl Plan {
    fn of(columns: &[&str]) -> Result<Self> {
        let find = |usual, what| names::find(usual, columns, what, "rename one");
        let absent = |what: &str, name: &str| {
            Error::invalid(format!("no column holds {what}; name one {name}. The columns are {}", listed(columns)))
        };
        let plan = Self {
            query: find(QUERIES, "the query's ID")?.ok_or_else(|| absent("the query's ID", "query_id"))?,
            object: find(OBJECTS, "the object's ID")?.ok_or_else(|| absent("the object's ID", "object_id"))?,
            label: find(LABELS, "the label")?,
            round: find(ROUNDS, "the pool")?,
            pool: find(&[&["poolid"]], "the pool")?,
            split: find(&[&["splittype"], &["split"]], "the split")?,
            source: find(&[&["judgmentsource"]], "the source")?,
        };
        let understood = 2 + [plan.round, plan.pool, plan.split, plan.source].iter().flatten().count();
        // A column of another name may hold the labels, and then 1 would be wrong.
        if plan.label.is_none() && columns.len() > understood && names::plain(columns[plan.object]) != "answerpids" {
            return Err(absent("the label", "relevance"));
        }
        Ok(plan)
    }
}

pub(super) fn label(text: &str) -> Result<i16> {
    let text = text.trim();
    if let Ok(label) = text.parse() {
        return Ok(label);
    }
    // More digits than any label has could be rounded to a whole number.
    let digits = text.split(['e', 'E']).next().unwrap_or_default().replace(['.', '-', '+'], "");
    let whole = text.parse::<f64>().ok().filter(|value| value.fract() == 0.0 && digits.trim_matches('0').len() <= 5);
    let label = whole.filter(|value| *value != 0.0 || digits.trim_matches('0').is_empty());
    let refusal = || Error::invalid(format!("the label {} is not a whole number from -32768 to 32767", quoted(text)));
    label.and_then(|value| i16::try_from(value as i64).ok()).ok_or_else(refusal)
}

pub(super) struct Rows<'a> {
    split: Option<&'a str>,
    plans: ByNames<Plan>,
    visit: VisitJudgment<'a>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(split: Option<&'a str>, visit: VisitJudgment<'a>) -> Self {
        Self { split, plans: ByNames::new(), visit }
    }

    pub(super) fn take(&mut self, place: Place, fields: &[Field<'_>]) -> Result<()> {
        let (plan, usual) = (self.plans.get(fields, Plan::of)?, JudgmentOptions::default());
        let text = |at: usize| fields[at].1.as_text(&fields[at].0);
        let filled = |at: Option<usize>| Ok::<_, Error>(at.map(text).transpose()?.filter(|text| !text.is_empty()));
        let split_type = match (self.split, filled(plan.split)?) {
            (Some(given), Some(own)) if given != own => {
                let (own, given) = (quoted(own), quoted(given));
                return Err(Error::invalid(format!("is of the split {own}, and the file is given as {given}")));
            }
            (given, own) => given.or(own).unwrap_or(usual.split_type),
        };
        let round = filled(plan.round)?.filter(|round| *round != "0" && !round.eq_ignore_ascii_case("Q0"));
        let shared = Judgment {
            query_id: fields[plan.query].1.as_id(&fields[plan.query].0)?,
            object_id: "",
            relevance: plan.label.map_or(Ok(1), |at| label(text(at)?))?,
            split_type,
            judgment_source: filled(plan.source)?.unwrap_or(usual.judgment_source),
            pool_id: filled(plan.pool)?.or(round).unwrap_or(usual.pool_id),
        };
        let (name, objects) = &fields[plan.object];
        let mut judge = |object: &Value<'_>| (self.visit)(place, Judgment { object_id: object.as_id(name)?, ..shared });
        match objects {
            Value::Json(list) if list.starts_with('[') => {
                json::parse::<Vec<&RawValue>>(list)?.into_iter().try_for_each(|raw| judge(&json::value(raw)?))
            }
            Value::Text(list) if names::plain(name) == "answerpids" && list.starts_with('[') => {
                Err(Error::invalid("answer_pids is a list written as text; give the file as JSON Lines"))
            }
            one => judge(one),
        }
    }
}
