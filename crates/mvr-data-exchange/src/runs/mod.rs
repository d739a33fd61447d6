//! Runs in files: reading, checking against a package, and writing.

mod columns;
mod from_index;
mod input;
mod layout;
mod objects;
mod order;
mod origin;
mod ranks;
mod reader;
mod rows;
#[cfg(test)]
mod shape_tests;
#[cfg(test)]
mod tests;
mod trec;
mod writer;

pub use from_index::{IndexHits, IndexResults, make_run};
pub use input::RunInput;
pub use layout::RunOptions;
pub(crate) use objects::{check_objects, doubt_unless_in_exact, doubt_unless_judged};
pub(crate) use origin::Origin;
pub use origin::recorded_metric;
pub use reader::{RunReader, read_run};
pub(crate) use writer::RunOutput;
pub use writer::write_run;
