//! From rows with named columns to a table of `query_id`, `object_id`, `score` and `rank`.

use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, Float64Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use mvr_data::spelling;
use mvr_data::text::{listed, quoted};
use mvr_data::{Error, Result, Table};

use super::layout::{RunTable, TREC_TAG, advice};
use super::repeats::SeenPairs;
use mvr_data_files::names::{self, Aliases, PlanCache};
use mvr_data_files::pairs::{OBJECTS, QUERIES};
use mvr_data_files::record::Field;
use mvr_data_files::roles::{ColumnRole, NamedRoles};

const BATCH_ROWS: usize = 1 << 16;
/// Far below what 32-bit offsets can hold.
const BATCH_ID_BYTES: usize = 64 << 20;

pub(super) const SCORES: Aliases = &[&["score"], &["similarity", "sim", "relevancescore"]];
const DISTANCES: Aliases = &[&["distance", "dist"]];
const RANKS: Aliases = &[&["rank"]];

/// What orders a query's results.
#[derive(Clone, Copy)]
enum Ordering {
    Score(usize),
    Distance(usize),
    Rank(usize),
    None,
}

struct Plan {
    query: usize,
    object: usize,
    ordering: Ordering,
    rank: Option<usize>,
    /// TREC's last column, if more cells follow it.
    tag_before_extras: Option<usize>,
}

impl Plan {
    fn new(columns: &[&str], mut roles: Option<&mut NamedRoles<'_>>, is_unordered: bool) -> Result<Self> {
        let advice = advice(columns);
        let mut find = |role: ColumnRole, usual| match &mut roles {
            Some(roles) => roles.find(role, columns),
            None => names::find(usual, columns, &format!("the {role}"), &advice),
        };
        let absent =
            |what| Error::invalid(format!("no column holds {what}; {advice}. The columns are {}", listed(columns)));
        let query = find(ColumnRole::Query, QUERIES)?.ok_or_else(|| absent("the query's ID"))?;
        let object = find(ColumnRole::Object, OBJECTS)?.ok_or_else(|| absent("the object's ID"))?;
        let rank = find(ColumnRole::Rank, RANKS)?;
        let ordering = match (find(ColumnRole::Score, SCORES)?, find(ColumnRole::Distance, DISTANCES)?, rank) {
            (Some(at), ..) => Ordering::Score(at),
            (_, Some(at), _) => Ordering::Distance(at),
            (.., Some(at)) => Ordering::Rank(at),
            _ if is_unordered => Ordering::None,
            _ => return Err(absent("a score, a distance or a rank")),
        };
        let tag_before_extras = columns.iter().position(|name| *name == TREC_TAG).filter(|at| at + 1 < columns.len());
        Ok(Self { query, object, ordering, rank, tag_before_extras })
    }
}

impl Plan {
    /// The role of each of this many columns.
    fn roles(&self, columns: usize) -> Vec<ColumnRole> {
        let role_at = |at: usize| match self.ordering {
            _ if at == self.query => ColumnRole::Query,
            _ if at == self.object => ColumnRole::Object,
            _ if Some(at) == self.rank => ColumnRole::Rank,
            Ordering::Score(score) if at == score => ColumnRole::Score,
            Ordering::Distance(distance) if at == distance => ColumnRole::Distance,
            _ => ColumnRole::Skipped,
        };
        (0..columns).map(role_at).collect()
    }
}

fn number((name, value): &Field<'_>, what: &str) -> Result<f64> {
    let text = value.as_text(name)?.trim();
    text.parse().ok().filter(|number: &f64| !number.is_nan()).ok_or_else(|| {
        let option = spelling::option("run-columns");
        Error::invalid(format!("the {what} {} is not a number; {option} gives each column's role", quoted(text)))
    })
}

pub(super) struct RunBuilder<'a> {
    roles: Option<NamedRoles<'a>>,
    is_unordered: bool,
    plans: PlanCache<Plan>,
    /// The role that each column of the first row was given.
    pub(super) first_roles: Vec<ColumnRole>,
    seen: SeenPairs,
    queries: StringBuilder,
    objects: StringBuilder,
    scores: Float64Builder,
    ranks: Float64Builder,
    batches: Vec<RecordBatch>,
}

impl<'a> RunBuilder<'a> {
    pub(super) fn new(kind: &RunTable<'a>) -> Self {
        Self {
            roles: kind.roles.map(NamedRoles::new),
            is_unordered: kind.options.is_unordered,
            plans: PlanCache::new(),
            first_roles: Vec::new(),
            seen: SeenPairs::default(),
            queries: StringBuilder::new(),
            objects: StringBuilder::new(),
            scores: Float64Builder::new(),
            ranks: Float64Builder::new(),
            batches: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, fields: &[Field<'_>]) -> Result<()> {
        let plan = self.plans.get(fields, |columns| Plan::new(columns, self.roles.as_mut(), self.is_unordered))?;
        if self.first_roles.is_empty() {
            self.first_roles = plan.roles(fields.len());
        }
        let id = |at: usize| fields[at].1.as_id(&fields[at].0);
        // Some systems write a placeholder for the rank. A word there means that the columns have shifted.
        let is_placeholder = |at: usize| matches!(fields[at].1.as_text(""), Ok("" | "-" | "_"));
        let rank = plan.rank.filter(|&at| !is_placeholder(at)).map(|at| number(&fields[at], "rank")).transpose()?;
        let score = match plan.ordering {
            Ordering::Score(at) => number(&fields[at], "score")?,
            Ordering::Distance(at) => -number(&fields[at], "distance")?,
            Ordering::Rank(at) => -number(&fields[at], "rank")?,
            Ordering::None => 0.0,
        };
        if plan.tag_before_extras.is_some_and(|at| number(&fields[at], "").is_ok()) {
            return Err(Error::invalid(format!(
                "has a number where the run's name must be, as when an ID holds a space; separate the columns by tabs, \
                 or give each column's role with {}",
                spelling::option("run-columns")
            )));
        }
        let query = id(plan.query)?;
        let object = id(plan.object)?;
        self.seen.add(query, object)?;
        self.queries.append_value(query);
        self.objects.append_value(object);
        self.scores.append_value(score);
        self.ranks.append_option(rank);
        let id_bytes = self.queries.values_slice().len() + self.objects.values_slice().len();
        if self.scores.len() == BATCH_ROWS || id_bytes > BATCH_ID_BYTES {
            self.end_batch()?;
        }
        Ok(())
    }

    fn end_batch(&mut self) -> Result<()> {
        let columns: [(_, ArrayRef, _); 4] = [
            ("query_id", Arc::new(self.queries.finish()), false),
            ("object_id", Arc::new(self.objects.finish()), false),
            ("score", Arc::new(self.scores.finish()), false),
            ("rank", Arc::new(self.ranks.finish()), true),
        ];
        self.batches.push(RecordBatch::try_from_iter_with_nullable(columns)?);
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Table> {
        self.end_batch()?;
        Ok(Table { schema: self.batches[0].schema(), batches: self.batches })
    }
}
