//! Runs in files: reading, checking against a package, and writing.

mod columns;
mod from_index;
mod input;
mod layout;
mod objects;
mod order;
mod origin;
#[cfg(test)]
mod tests;
mod writer;

pub use from_index::{IndexHits, IndexResults, make_run};
pub use input::{RunInput, read_run};
pub use layout::RunOptions;
pub(crate) use objects::{check_against_package, doubt_unless_in_exact, doubt_unless_judged};
pub(crate) use origin::Origin;
pub(crate) use writer::RunWriter;
pub use writer::write_run;
