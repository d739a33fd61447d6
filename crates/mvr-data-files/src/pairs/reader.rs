//! From a table's rows to its pairs.

use std::borrow::Cow;

use itertools::Itertools;
use mvr_data::text::{counted, quoted};
use mvr_data::{Error, Notice, Result};

use super::aliases::OBJECT_LISTS;
use super::choice::{Chosen, RoleChoice};
use super::column::PairColumn;
use super::field::{Found, is_list};
use super::given::{self, Uncounted};
use super::guess::Guess;
use super::kind::{PairColumns, guess_roles};
use super::numbers::DecimalMarks;
use crate::names::{self, MappingCache};
use crate::nested;
use crate::notes::Notes;
use crate::record::{Field, Place, Value};
use crate::roles::ColumnRole;
use crate::sample::Sample;
use crate::table::{Format, Table};

/// The number of roles that a value of a pair may have.
const ROLES: usize = ColumnRole::Distance as usize + 1;

/// One query and one object, with their other values.
pub struct Pair<'a> {
    /// The roles of the table's columns.
    pub choice: &'a RoleChoice,
    /// The row that holds the pair, and where it is.
    pub row: (Place, &'a [Field<'a>]),
    /// The object's position from 1, if it is in a list.
    pub position: Option<usize>,
    values: [Option<(&'a Chosen, &'a Value<'a>)>; ROLES],
}

impl<'a> Pair<'a> {
    /// The ID of the query or of the object.
    #[inline]
    pub fn id(&self, role: ColumnRole) -> Result<&'a str> {
        match self.values[role as usize] {
            Some((chosen, value)) => value.as_id(&chosen.path.name),
            None => Err(self.no_column(role)),
        }
    }

    /// The value that has `role`, with its column's decimal marks. `None` if no column has that role, or the row lacks it.
    #[inline]
    pub fn text(&self, role: ColumnRole) -> Result<Option<(&'a str, DecimalMarks)>> {
        self.values[role as usize]
            .map(|(chosen, value)| Ok((value.as_text(&chosen.path.name)?, chosen.marks)))
            .transpose()
    }

    /// The error for a row that lacks the column which has `role`.
    pub fn no_column(&self, role: ColumnRole) -> Error {
        let columns: Vec<_> = self.row.1.iter().map(|(name, _)| &**name).collect();
        names::no_column(self.choice.name_of(role).unwrap_or_default(), &columns)
    }
}

/// Reads the pairs of one table, which may come in several parts.
pub struct PairReader<'a, Kind> {
    kind: &'a Kind,
    notes: &'a Notes,
    plan: Option<PairPlan>,
}

struct PairPlan {
    choice: RoleChoice,
    /// Paths that the user named, and that only [`nested::lift`] reaches.
    lifted: Vec<String>,
    /// The position of each chosen column in a row.
    positions: MappingCache<Vec<Option<usize>>>,
    /// Whether each chosen value is a whole cell.
    is_direct: bool,
}

impl<'a, Kind: PairColumns> PairReader<'a, Kind> {
    /// A reader that has seen no row.
    pub fn new(kind: &'a Kind, notes: &'a Notes) -> Self {
        Self { kind, notes, plan: None }
    }

    /// The roles of the columns, once there has been a row.
    pub fn choice(&self) -> Option<&RoleChoice> {
        self.plan.as_ref().map(|plan| &plan.choice)
    }

    /// Calls `visit` with each pair of `table`. The first part that has rows decides the roles for all.
    pub fn visit(&mut self, table: Table, mut visit: impl FnMut(&Pair<'_>) -> Result<()>) -> Result<()> {
        let (kind, notes) = (self.kind, self.notes);
        if let Some(plan) = &mut self.plan {
            return table.visit(kind, notes, &mut |place, fields| plan.visit_row(place, fields, &mut visit));
        }
        let mut uncounted = Uncounted::default();
        uncounted.added.extend(table.partitions.iter().map(|(name, _)| name.clone()));
        if let Format::Columnar(table) = &table.format {
            uncounted.added.extend(table.index_name().map(Into::into));
        }
        let (path, is_dictionary) = (table.path.clone(), matches!(table.format, Format::JsonDictionary(_)));
        let plan = |sample: &Sample| {
            // A dictionary's rows start with the query, the object and the value, whatever else its records hold.
            uncounted.first_row_length = if is_dictionary { 3 } else { sample.rows[0].1.len() };
            let (plan, doubts) = PairPlan::new(kind, sample, &uncounted)?;
            notes.extend(doubts.into_iter().map(|doubt| doubt.in_file(&path)));
            Ok(plan)
        };
        self.plan =
            table.visit_planned(kind, notes, plan, |plan, place, fields| plan.visit_row(place, fields, &mut visit))?;
        Ok(())
    }
}

impl PairPlan {
    fn new(kind: &impl PairColumns, sample: &Sample, uncounted: &Uncounted) -> Result<(Self, Vec<Notice>)> {
        let columns_with = |lifted: &[String]| -> Result<_> {
            let rows: Vec<_> = sample.rows.iter().map(|(_, fields)| nested::lift(fields, lifted)).try_collect()?;
            Ok(PairColumn::all_in(&rows))
        };
        let mut columns = columns_with(&[])?;
        let mut lifted = kind.given_roles().map_or(Vec::new(), |given| given.names.clone());
        lifted.retain(|name| !columns.iter().any(|column| nested::starts_at(column.name(), name)));
        if !lifted.is_empty() {
            columns = columns_with(&lifted)?;
        }
        let (mut choice, doubts) = choose(kind, &columns, uncounted)?.finish()?;
        if choice.get(ColumnRole::Object).is_some_and(|objects| objects.role == ColumnRole::Objects) {
            for chosen in
                choice.chosen.iter_mut().filter(|chosen| chosen.role == ColumnRole::Objects || chosen.role.is_number())
            {
                chosen.path = chosen.path.split();
            }
        }
        let is_direct = choice.chosen.iter().all(|chosen| chosen.path.is_direct());
        Ok((Self { choice, lifted, positions: MappingCache::default(), is_direct }, doubts))
    }

    fn visit_row(
        &mut self,
        place: Place,
        fields: &[Field<'_>],
        visit: &mut impl FnMut(&Pair<'_>) -> Result<()>,
    ) -> Result<()> {
        let fields =
            if self.lifted.is_empty() { Cow::Borrowed(fields) } else { nested::lift(fields, &self.lifted)?.into() };
        let choice = &self.choice;
        let positions = self.positions.get(&fields, |columns| {
            let position = |chosen: &Chosen| columns.iter().position(|name| *name == chosen.path.column);
            Ok(choice.chosen.iter().map(position).collect())
        })?;
        let mut pair = Pair { choice, row: (place, &fields), position: None, values: [None; ROLES] };
        let mut is_one_pair = self.is_direct;
        for (chosen, position) in choice.chosen.iter().zip(positions) {
            let cell = position.map(|at| &fields[at].1);
            is_one_pair &= cell.is_some_and(|cell| !is_list(cell) && !cell.is_empty());
            pair.values[chosen.role.of_each() as usize] = cell.map(|cell| (chosen, cell));
        }
        if is_one_pair { visit(&pair) } else { visit_listed(&pair, visit) }
    }
}

/// The roles that the user gave, if they fit, and otherwise those that the names and values show.
fn choose<'c>(kind: &impl PairColumns, columns: &'c [PairColumn], uncounted: &Uncounted) -> Result<Guess<'c>> {
    let Some(given) = kind.given_roles() else { return Ok(guess_roles(kind, columns)) };
    let mut guess = Guess::new(columns, kind.option());
    match given::apply(&mut guess, given, uncounted) {
        Err(_) if given.is_shared => return Ok(guess_roles(kind, columns)),
        applied => applied?,
    }
    given.was_used.set(true);
    kind.choose_values(&mut guess);
    Ok(guess)
}

/// Calls `visit` with each pair in a row whose cells may be lists. A value that is in no list holds for all its objects.
fn visit_listed(cells: &Pair<'_>, visit: &mut impl FnMut(&Pair<'_>) -> Result<()>) -> Result<()> {
    let mut found = Vec::new();
    for &(chosen, cell) in cells.values.iter().flatten() {
        found.push((chosen, chosen.path.find(cell)?));
    }
    let Some((chosen, objects)) = found.iter().find(|(chosen, _)| chosen.role.of_each() == ColumnRole::Object) else {
        let may_be_absent = cells.choice.get(ColumnRole::Object).is_some_and(|chosen| chosen.is_list);
        return if may_be_absent { Ok(()) } else { Err(cells.no_column(ColumnRole::Object)) };
    };
    let is_for_lists = chosen.is_list || names::is_usual(OBJECT_LISTS, &chosen.path.name);
    if is_for_lists && !objects.is_list && objects.values.iter().all(Value::is_empty) {
        return Ok(());
    }
    let count = objects.values.len();
    if let Some((chosen, other)) = found.iter().find(|(chosen, other)| !fits(chosen.role, other, count)) {
        let (objects, others) = (counted(count, "object"), counted(other.values.len(), &chosen.role.to_string()));
        return Err(Error::invalid(format!("lists {objects} and {others} in {}", quoted(&chosen.path.name))));
    }
    (0..count).try_for_each(|at| {
        let mut values = [None; ROLES];
        for (chosen, found) in &found {
            let value = found.values.get(at).or(found.values.first()).unwrap_or(&Value::Null);
            values[chosen.role.of_each() as usize] = Some((*chosen, value));
        }
        let is_listed = objects.is_list || chosen.role == ColumnRole::Objects;
        visit(&Pair { position: is_listed.then_some(at + 1), values, ..*cells })
    })
}

/// Whether `found` has a value for each of `count` objects. One object may have none, or several that agree.
fn fits(role: ColumnRole, found: &Found, count: usize) -> bool {
    let is_for_all = !found.is_list || (role == ColumnRole::Query && found.values.len() == 1);
    is_for_all || found.values.len() == count || (count == 1 && found.values.iter().map(Value::plain_text).all_equal())
}
