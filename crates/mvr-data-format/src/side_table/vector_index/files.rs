//! The side table and its three files.

use crate::TableRole;
use crate::error::{Error, Note, RuleCode};
use crate::side_table::definition::{Files, SideTable};
use crate::spelling;

const COMMAND: &str = "index --vectors";

/// Which objects have a vector near each centroid, and the recall that a search through that reaches.
pub const VECTOR_INDEX: SideTable = SideTable {
    name: "vector-index",
    version: 1,
    files: Files::PerTable { folders: &[TableRole::base().name()], kinds: &["centroids", "lists", "recall"] },
    built_by: Some(COMMAND),
    stale: Some((Note::IndexStale, RuleCode::IndexStale)),
    invalid: RuleCode::IndexInvalid,
};

/// One of the index's Arrow files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum IndexFile {
    /// Holds the [`Head`](super::Head).
    Centroids,
    /// Holds a batch for each [`Segment`](super::Segment).
    Lists,
    /// Holds a row for each [`MeasuredRecall`](super::MeasuredRecall).
    Recall,
}

impl IndexFile {
    /// The file's path in a package.
    pub fn path(self) -> String {
        VECTOR_INDEX.table_file(TableRole::base().name(), self.into())
    }

    /// The error for a file that has this fault.
    pub fn invalid(fault: impl std::fmt::Display) -> Error {
        let message = format!("{fault}; {} builds the index again", spelling::command(COMMAND));
        Error::broken(VECTOR_INDEX.invalid, message)
    }
}
