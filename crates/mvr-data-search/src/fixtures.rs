//! What the tests share.

use proptest::test_runner::{Config, RngSeed};

use crate::{Run, RunBuilder};

/// A configuration that gives the same cases on every run.
pub(crate) fn seeded_cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() }
}

/// A run with these rows of query, object and score.
pub(crate) fn run_of(rows: &[(&str, &str, f64)]) -> Run {
    let mut run = RunBuilder::default();
    rows.iter().for_each(|&(query, object, score)| run.add(query, object, score).unwrap());
    run.finish().unwrap()
}
