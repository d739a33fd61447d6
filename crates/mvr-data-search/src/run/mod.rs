//! Runs: each query's results, with their scores.

mod builder;
mod ranked;
mod results;
mod table;
#[cfg(test)]
mod tests;

pub use builder::RunBuilder;
pub use ranked::{Coverage, Run, RunValues};
pub use results::Ranking;
pub(crate) use results::{Results, rank_order};
pub use table::number_column;
