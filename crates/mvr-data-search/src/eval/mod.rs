//! Scores a run against judgments, as trec_eval does, or against an exact run.

mod exact;
mod judged;
mod labelled;
mod matcher;
mod measure;
mod options;
mod queries;
mod respelled;

pub use exact::evaluate_exact;
pub use judged::{Evaluator, evaluate};
pub use matcher::Sides;
pub use measure::Measure;
pub use options::EvalOptions;
pub(crate) use options::{DEFAULT_MEASURES, DEFAULT_MIN_RELEVANCE};
pub use queries::Evaluation;
