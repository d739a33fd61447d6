//! From a table's pairs to a run's results.

use mvr_data::text::quoted;
use mvr_data::{Error, Result};
use mvr_data_files::columnar::Columnar;
use mvr_data_files::names::is_hidden_index;
use mvr_data_files::pairs::{Pair, RoleChoice};
use mvr_data_files::roles::{ColumnRole, RolesOption};
use mvr_data_search::{RunValues, number_column};

use super::layout::TREC_TAG;
use super::order::RowsAsRead;
use super::ranks::Ranks;

/// The columns of a run that a search wrote, with their roles. Only the rank may be absent.
const OWN_COLUMNS: [(&str, ColumnRole); 4] = [
    ("query_id", ColumnRole::Query),
    ("object_id", ColumnRole::Object),
    ("score", ColumnRole::Score),
    ("rank", ColumnRole::Rank),
];

/// True if the table has the first `count` of [`OWN_COLUMNS`].
pub(super) fn has_own_columns(table: &Columnar, count: usize) -> bool {
    OWN_COLUMNS[..count].iter().all(|(name, _)| table.schema().column_with_name(name).is_some())
}

fn own_role(name: &str) -> ColumnRole {
    OWN_COLUMNS.iter().find(|own| own.0 == name).map_or(ColumnRole::Skipped, |own| own.1)
}

/// The roles of a table that can be read by whole columns: it has [`OWN_COLUMNS`], and no other that could order it.
pub(super) fn own_choice(table: &Columnar, option: RolesOption) -> Option<RoleChoice> {
    let schema = table.schema();
    let is_plain = |field: &arrow_schema::FieldRef| match own_role(field.name()) {
        ColumnRole::Skipped => !field.data_type().is_numeric() || is_hidden_index(field.name()),
        _ => !field.data_type().is_nested(),
    };
    let roles = schema.fields().iter().map(|field| (field.name().clone(), own_role(field.name())));
    (has_own_columns(table, 3) && schema.fields().iter().all(is_plain)).then(|| RoleChoice::of_columns(roles, option))
}

/// What [`RowsAsRead::add_pair`] makes the scores from, for a table with these roles.
pub(super) fn values_of(choice: &RoleChoice) -> RunValues {
    let by_priority = [
        (ColumnRole::Score, RunValues::Scores),
        (ColumnRole::Distance, RunValues::Distances),
        (ColumnRole::Rank, RunValues::Ranks),
    ];
    by_priority.into_iter().find(|(role, _)| choice.has(*role)).map_or(RunValues::Order, |(_, values)| values)
}

#[inline(always)]
fn number(pair: &Pair<'_>, role: ColumnRole, what: &str) -> Result<Option<f64>> {
    let Some((text, marks)) = pair.text(role)? else { return Ok(None) };
    // A rank is nearly always an integer, which is quicker to read than a float.
    if role == ColumnRole::Rank
        && let Ok(rank) = text.parse::<u32>()
    {
        return Ok(Some(rank.into()));
    }
    let text = text.trim();
    match marks.read(text, what, |text| text.parse().ok().filter(|number: &f64| !number.is_nan()))? {
        // Some systems write a placeholder for the rank. A word there means that the columns have shifted.
        None if role == ColumnRole::Rank && matches!(text, "" | "-" | "_") => Ok(None),
        None if text.is_empty() => Err(Error::invalid(format!("the {what} is empty; fill it in, or remove the row"))),
        None => {
            let option = pair.choice.option_name();
            Err(Error::invalid(format!(
                "the {what} {} is not a number; {option} gives each column's role",
                quoted(text)
            )))
        }
        number => Ok(number),
    }
}

impl RowsAsRead {
    /// Adds a table with [`OWN_COLUMNS`] by whole columns. Any others are skipped.
    pub(super) fn add_own_columns(&mut self, mut table: Columnar) -> Result<()> {
        while let Some(batch) = table.next_batch()? {
            let ranks = batch.column_by_name("rank").and_then(|ranks| number_column(ranks).ok()).unwrap_or_default();
            self.results.add_batch(&batch, |row, query| {
                Ranks::push(&mut self.ranks, query, ranks.get(row).copied().unwrap_or(f64::NAN));
            })?;
        }
        Ok(())
    }

    /// Adds one result. If the run `is_unordered`, it needs no score.
    pub(super) fn add_pair(&mut self, pair: &Pair<'_>, is_unordered: bool) -> Result<()> {
        let rank = number(pair, ColumnRole::Rank, "rank")?;
        let score = match (number(pair, ColumnRole::Score, "score")?, number(pair, ColumnRole::Distance, "distance")?) {
            (Some(score), _) => score,
            (_, Some(distance)) => -distance,
            _ => -place_in_order(pair, rank, is_unordered)?,
        };
        if let [_, _, _, _, _, (name, tag), _, ..] = pair.row.1
            && name == TREC_TAG
            && tag.plain_text().is_some_and(|tag| tag.parse::<f64>().is_ok())
        {
            return Err(Error::invalid(format!(
                "has a number where the run's name must be, as when an ID holds a space; separate the columns by tabs, \
                 or give each column's role with {}",
                pair.choice.option_name()
            )));
        }
        self.results.add(pair.id(ColumnRole::Query)?, pair.id(ColumnRole::Object)?, score)?;
        Ranks::push(&mut self.ranks, self.results.last_query(), rank.unwrap_or(f64::NAN));
        Ok(())
    }
}

/// The place of a result that has neither a score nor a distance. Lower is better.
fn place_in_order(pair: &Pair<'_>, rank: Option<f64>, is_unordered: bool) -> Result<f64> {
    let lacking =
        [ColumnRole::Score, ColumnRole::Distance, ColumnRole::Rank].into_iter().find(|role| pair.choice.has(*role));
    match (rank, lacking, pair.position) {
        (Some(rank), ..) => Ok(rank),
        (_, Some(role), _) => Err(Error::invalid(format!("has no {role}"))),
        (.., Some(position)) => Ok(position as f64),
        _ if is_unordered => Ok(0.0),
        _ => Err(Error::invalid(format!(
            "needs a score, a distance or a rank; add one to {}",
            pair.choice.option_name()
        ))),
    }
}
