//! The rules of the format: for rows, between tables, for a whole package, and between two packages.

mod against;
mod difference;
mod findings;
mod fingerprints;
mod index;
mod ledger;
mod package;
mod payloads;
mod shards;
mod side_tables;
mod vector_index;

pub use against::describe_wrong_pair;
pub use difference::{Difference, Examples, TableDifference, diff};
pub(crate) use findings::Findings;
pub use findings::{Issue, ValidationReport};
pub(crate) use ledger::{Ledger, RowRange, check_components, check_vectors};
pub use package::{ValidateOptions, validate};
