//! Each query's exact top k.

mod candidates;
#[cfg(test)]
mod filter_tests;
mod other_queries;
mod pass;
mod payoff;
mod plan;
mod queries;
mod rescore;
mod scan;
#[cfg(test)]
mod tests;
mod top_k;
mod window;

use mvr_data::{Allow, DataReader, Matrix, Notice, Result, Table};
pub use plan::Search;
pub use top_k::ranked_table;

use crate::Metric;

/// What is searched for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The results for each query. 100 by default.
    pub k: usize,
    /// By default the dot product, if the manifest's scoring is `chamfer` or `maxsim`.
    pub metric: Option<Metric>,
    /// Take only the queries that are judged in this split.
    pub split: Option<String>,
    /// Leave out the object whose ID is the query's.
    pub exclude_self: bool,
    /// A run: score only the objects that it lists for each query.
    pub candidates: Option<Table>,
    /// Leave out, with a note, candidates and queries that the package lacks, and queries that have no candidates.
    pub skip_unknown: bool,
    /// Take this package's queries, and its splits, in place of the searched package's own.
    pub queries_from: Option<DataReader>,
    /// The threads to search on, by default one for each core. The result does not depend on it.
    pub threads: Option<usize>,
    /// The doubts in spite of which the search is made.
    pub allow: Allow,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            k: 100,
            metric: None,
            split: None,
            exclude_self: false,
            candidates: None,
            skip_unknown: false,
            queries_from: None,
            threads: None,
            allow: Allow::default(),
        }
    }
}

/// The result of a search.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Found {
    /// `query_id`, `object_id`, `rank` (from 1) and `score`, in the queries' order.
    pub run: Table,
    /// The number of queries that were searched.
    pub queries: usize,
    /// The notes, and the doubts that were allowed.
    pub warnings: Vec<Notice>,
}

/// Searches a package's objects with its own queries. Each file is verified as it is read.
pub fn search(package: &DataReader, options: &SearchOptions) -> Result<Found> {
    Search::new(package, None, options, Vec::new())?.scan_all()
}

/// Searches a package's objects with other queries, whose IDs are `0`, `1` and so on.
pub fn search_vectors(package: &DataReader, queries: &[Matrix<'_>], options: &SearchOptions) -> Result<Found> {
    Search::new(package, Some(queries), options, Vec::new())?.scan_all()
}
