//! Each query's top k, with exact scores.

mod approximate;
mod candidates;
#[cfg(test)]
mod filter_tests;
mod filtered;
mod on_device;
mod only;
mod options;
mod pass;
mod payoff;
mod plan;
mod queries;
mod rerank;
mod rescore;
mod scan;
mod stream;
#[cfg(test)]
mod tests;
mod top_k;
mod window;

pub use approximate::{ExpectedRecall, measure_recall, note_on_weak_index};
pub use options::{Found, SearchOptions};
pub use plan::{Search, search, search_vectors};
pub use stream::StreamSearch;
