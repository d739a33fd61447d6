//! MaxSim search over an Embedded package, and the measures that score a run.
//!
//! A search gives a [`Run`], which converts to and from an Arrow table. Results are ranked by score, and equal scores
//! by ID descending as bytes, as trec_eval ranks them.
//!
//! ```
//! use mvr_data::{DataReader, DatasetPackage, Manifest, Matrix, Qrels, Vectors, arrow_schema::DataType};
//! use mvr_data_search::{EvalOptions, Measure, SearchOptions, evaluate, search};
//!
//! let folder = tempfile::tempdir()?;
//! let root = folder.path().join("toy");
//! let manifest = Manifest::embedded("toy", 2, &DataType::Float32, "chamfer")?;
//! let package = DatasetPackage::create(&root, manifest, Default::default())?;
//! package.base_table().append_vectors(&["east", "north"], Vectors::Padded(Matrix::new(&[1f32, 0., 0., 1.], 2)?))?;
//! package.query_table().append_vectors(&["q"], Vectors::Padded(Matrix::new(&[0.8f32, 0.6], 2)?))?;
//! package.finish()?;
//!
//! let found = search(&DataReader::open(&root)?, &SearchOptions::default())?;
//! let qrels = Qrels::from([("q".into(), [("north".into(), 1)].into())]);
//! let scores = evaluate(&qrels, &found.run, &EvalOptions::default())?;
//! assert_eq!(scores.measures[&"mrr@10".parse::<Measure>()?], 0.5);
//! # Ok::<(), mvr_data::Error>(())
//! ```

mod compare;
mod eval;
mod explain;
mod filter;
#[cfg(test)]
mod fixtures;
mod maxsim;
mod prefetch;
mod run;
mod search;

pub use compare::{Cell, CompareOptions, Comparer, Comparison, Interval, QueryValues, compare};
pub use eval::{EvalOptions, Evaluation, Evaluator, Measure, Sides, evaluate, evaluate_exact};
pub use explain::{Match, explain, explain_vectors, matches_to_batch};
pub use filter::{DeviceLibrary, DevicePair, DeviceScorer, HalfQueries};
pub use maxsim::Metric;
pub use run::{Coverage, Ranking, Run, RunBuilder, RunValues, number_column};
pub use search::{
    ExpectedRecall, Found, Search, SearchOptions, StreamSearch, measure_recall, note_on_weak_index, search,
    search_vectors,
};
