//! The rules of the format: for rows, between tables, and for a whole package.

mod against;
mod findings;
mod index;
mod ledger;
mod package;
mod payloads;
mod report;

pub(crate) use findings::Findings;
pub(crate) use ledger::{Ledger, RowRange, check_components, check_vectors};
pub use package::{ValidateOptions, validate};
pub use report::{Issue, ValidationReport};
