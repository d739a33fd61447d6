//! The three tables.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::text::quoted;

/// One of a package's three tables.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TableRole(usize);

impl TableRole {
    /// The objects that are searched.
    pub const fn base() -> Self {
        Self(0)
    }

    /// The queries.
    pub const fn query() -> Self {
        Self(1)
    }

    /// The relevance judgments.
    pub const fn ground_truth() -> Self {
        Self(2)
    }

    /// `base`, `query` and `ground_truth`.
    pub const fn all() -> [Self; 3] {
        [Self::base(), Self::query(), Self::ground_truth()]
    }

    /// The role's name, which is also its folder's.
    pub const fn name(self) -> &'static str {
        ["base", "query", "ground_truth"][self.0]
    }

    /// The two tables that hold objects: `base` and `query`.
    pub const OBJECTS: [Self; 2] = [Self::base(), Self::query()];

    /// The role's position in [`Self::all`].
    pub const fn index(self) -> usize {
        self.0
    }
}

impl FromStr for TableRole {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let role = Self::all().into_iter().find(|role| role.name() == name);
        role.ok_or_else(|| Error::invalid(format!("unknown role {}; use base, query or ground_truth", quoted(name))))
    }
}

impl fmt::Display for TableRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for TableRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TableRole::{self}()")
    }
}

impl serde::Serialize for TableRole {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
