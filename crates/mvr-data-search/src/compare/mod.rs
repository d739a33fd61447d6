//! Several runs in one table, each beside a baseline.

mod comparer;
mod comparison;
mod options;
mod significance;
#[cfg(test)]
mod tests;

pub use comparer::{Comparer, compare};
pub use comparison::{Cell, Comparison, Interval, QueryValues};
pub use options::CompareOptions;
