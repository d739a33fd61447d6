//! Questions in words: the model that encodes them, and the search that answers them.

mod answers;
mod model;
mod questions;
mod searcher;
#[cfg(test)]
mod tests;

pub use answers::{Answer, Answers, Hit};
pub use model::ModelChoice;
pub use questions::Questions;
pub(crate) use questions::refuse_empty;
pub use searcher::{AskOptions, Searcher};
