//! What the tests share.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use mvr_data::Table;
use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
pub(crate) fn seeded_cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() }
}

/// A run with these rows of query, object and score.
pub(crate) fn run_of(rows: &[(&str, &str, f64)]) -> Table {
    let columns: [(&str, ArrayRef); 3] = [
        ("query_id", Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.0)))),
        ("object_id", Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.1)))),
        ("score", Arc::new(Float64Array::from_iter_values(rows.iter().map(|row| row.2)))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    Table { schema: batch.schema(), batches: vec![batch] }
}
