//! Runs: each query's results, with their scores.

mod builder;
mod ranked;
mod table;
#[cfg(test)]
mod tests;

pub use builder::RunBuilder;
pub(crate) use ranked::rank_order;
pub use ranked::{Coverage, Ranking, Run};
pub use table::number_column;
