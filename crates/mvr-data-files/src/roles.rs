//! What each column of a file of judgments or of a run means, as the user says it: `query,object,label,-`.

use itertools::Itertools;
use mvr_data::text::{counted, listed, quoted};
use mvr_data::{Error, Result, spelling};
use strum::{Display, EnumString};

use super::names::{self, Aliases};

/// What a column of judgments or of a run holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ColumnRole {
    /// The query's ID.
    Query,
    /// The object's ID.
    Object,
    /// A judgment's label.
    Label,
    /// A judgment's pool.
    Pool,
    /// A result's rank.
    Rank,
    /// A result's score. Higher is better.
    Score,
    /// A result's distance. Lower is better.
    Distance,
    /// A column that is not read.
    #[strum(serialize = "-")]
    Skipped,
}

impl ColumnRole {
    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Label | Self::Rank | Self::Score | Self::Distance)
    }
}

/// Advises `option`, with an example that fits a table whose header or first row is `cells`.
///
/// Each `wanted` role goes to the column that has a usual name for it, or else to the first one left.
pub(crate) fn advice(option: &str, wanted: &[(ColumnRole, Aliases)], cells: &[impl AsRef<str>]) -> String {
    let mut roles = vec![None; cells.len()];
    // TREC's second column.
    if cells.len() > wanted.len() && ["Q0", "0"].contains(&cells[1].as_ref()) {
        roles[1] = Some(ColumnRole::Skipped);
    }
    let mut unnamed = Vec::new();
    for &(role, usual) in wanted {
        match cells.iter().position(|cell| names::is_usual(usual, cell.as_ref())) {
            Some(at) => roles[at] = Some(role),
            None => unnamed.push(role),
        }
    }
    let mut unnamed = unnamed.into_iter();
    let mut filled = roles.into_iter().map(|role| role.or_else(|| unnamed.next()).unwrap_or(ColumnRole::Skipped));
    let example = if cells.len() < 2 { "query,object".to_owned() } else { filled.join(",") };
    format!("give each column's role in order, as in {}", spelling::option_with(option, &example))
}

/// A role for each column, in order.
#[derive(Debug, Clone)]
pub struct ColumnRoles {
    /// Each column's role.
    pub roles: Vec<ColumnRole>,
    /// The option that gave them.
    option: &'static str,
}

impl ColumnRoles {
    /// Parses the value of `option`. `allowed` are the roles that it may have besides `query`, `object` and `-`.
    pub fn parse(text: &str, option: &'static str, allowed: &[ColumnRole]) -> Result<Self> {
        let required = [ColumnRole::Query, ColumnRole::Object];
        let known: Vec<_> = required.iter().chain(allowed).chain(&[ColumnRole::Skipped]).copied().collect();
        let refuse = |cause: String| Err(Error::invalid(format!("{} {cause}", spelling::option(option))));
        let mut roles = Vec::new();
        for name in text.split(',').map(str::trim) {
            let Some(role) = name.parse().ok().filter(|role| known.contains(role)) else {
                return refuse(format!(
                    "has {}; the roles are {}",
                    quoted(name),
                    listed(known.iter().map(ToString::to_string))
                ));
            };
            if role != ColumnRole::Skipped && roles.contains(&role) {
                return refuse(format!("has {role} twice"));
            }
            roles.push(role);
        }
        if !required.iter().all(|role| roles.contains(role)) {
            return refuse("must have query and object".into());
        }
        if roles.contains(&ColumnRole::Score) && roles.contains(&ColumnRole::Distance) {
            return refuse("has both score and distance; skip one with -".into());
        }
        Ok(Self { roles, option })
    }

    /// The error for a file whose number of `columns` differs from the number of roles.
    pub fn wrong_count(&self, columns: &[impl AsRef<str>]) -> Error {
        Error::invalid(format!(
            "has {} ({}), but {} names {}; give - for each column to skip",
            counted(columns.len(), "column"),
            listed(columns),
            spelling::option(self.option),
            self.roles.len()
        ))
    }
}

/// The roles tied to the names of one file's columns, since the records of JSON may order their fields differently.
pub struct NamedRoles<'a> {
    given: &'a ColumnRoles,
    /// The columns of the file's first row.
    names: Option<Vec<String>>,
}

impl<'a> NamedRoles<'a> {
    /// Roles for a file whose first row has not been seen yet.
    pub fn new(given: &'a ColumnRoles) -> Self {
        Self { given, names: None }
    }

    /// The position among `columns` of the one that has `role`, if the user gave that role.
    pub fn find(&mut self, role: ColumnRole, columns: &[&str]) -> Result<Option<usize>> {
        if self.names.is_none() && columns.len() != self.given.roles.len() {
            return Err(self.given.wrong_count(columns));
        }
        let names = self.names.get_or_insert_with(|| columns.iter().map(|&name| name.to_owned()).collect());
        let Some(position) = self.given.roles.iter().position(|given| *given == role) else { return Ok(None) };
        let name = &names[position];
        columns.iter().position(|column| column == name).map(Some).ok_or_else(|| names::no_column(name, columns))
    }
}
