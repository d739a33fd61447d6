//! Scores a run against judgments, as trec_eval does, or against an exact run.

mod exact;
mod judged;
mod measure;
mod options;
mod queries;

pub use exact::evaluate_exact;
pub use judged::evaluate;
pub use measure::Measure;
pub use options::EvalOptions;
pub(crate) use options::{DEFAULT_MEASURES, DEFAULT_MIN_RELEVANCE};
pub use queries::Evaluation;
