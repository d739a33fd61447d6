//! What a search is asked for, and what it gives.

use mvr_data::{Allow, DataReader, Notice, options};

use super::approximate::ExpectedRecall;
use crate::maxsim::Metric;
use crate::run::Run;

options! {
    /// What is searched for.
    #[derive(Debug, Clone)]
    pub struct SearchOptions {
        /// How many results to keep for each query.
        #[option(short = 'k')]
        pub k: usize = 100,
        /// Search through the index of vectors, and find at least this mean share of the exact top k, such as 0.99.
        /// Every score is still exact.
        #[option(value_name = "R")]
        pub recall: Option<f64>,
        /// dot, cosine or l2. By default it is dot, if the manifest's scoring is chamfer or maxsim.
        pub metric: Option<Metric>,
        /// Take only the queries that are judged in this split.
        #[option(value_name = "S")]
        pub split: Option<String>,
        /// Leave out the object that has the same ID as the query.
        pub exclude_self: bool,
        /// Leave out objects in `candidates` or `only` that the package lacks, and queries that have no candidates.
        pub skip_unknown: bool,
        /// How many threads to use; by default one for each core. The result does not depend on it.
        #[option(value_name = "N")]
        pub threads: Option<usize>,
        /// The doubts in spite of which the search is made.
        pub allow: Allow,
    }
    rust_only {
        /// A run: score only the objects that it lists for each query.
        pub candidates: Option<Run> = None,
        /// The IDs of the only objects that can be found.
        pub only: Option<Vec<String>> = None,
        /// The IDs of queries that are given as vectors. By default they are `0`, `1` and so on.
        pub query_ids: Option<Vec<String>> = None,
        /// Take this package's queries, and its splits, in place of the searched package's own.
        pub queries_from: Option<DataReader> = None,
    }
}

/// The result of a search.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Found {
    /// The results, in the queries' order.
    pub run: Run,
    /// The number of queries that were searched.
    pub queries: usize,
    /// For an approximate search, how much of the exact result it is expected to have.
    pub recall: Option<ExpectedRecall>,
    /// The notes, and the doubts that were allowed.
    pub warnings: Vec<Notice>,
}
