//! Each query's exact top k.

mod candidates;
#[cfg(test)]
mod filter_tests;
mod options;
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

use mvr_data::{DataReader, Matrix, Result};
pub use options::{Found, SearchOptions};
pub use plan::Search;

/// Searches a package's objects with its own queries. Each file is verified as it is read.
pub fn search(package: &DataReader, options: &SearchOptions) -> Result<Found> {
    Search::new(package, None, options, Vec::new())?.scan_all()
}

/// Searches a package's objects with other queries, whose IDs are `0`, `1` and so on.
pub fn search_vectors(package: &DataReader, queries: &[Matrix<'_>], options: &SearchOptions) -> Result<Found> {
    Search::new(package, Some(queries), options, Vec::new())?.scan_all()
}
