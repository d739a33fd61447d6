//! Figures about the machine and about a search, for models, tests and benchmarks.

use mvr_data::PackageSource;
use mvr_data_search::{Search, SearchOptions};
use pyo3::prelude::*;
use sysinfo::System;

use crate::arrays::Array;
use crate::source::Package;
use crate::supervise::supervised;

/// The bytes of memory that are free, within a container's limit. `None` where the system does not say.
#[pyfunction]
pub(crate) fn available_memory() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    Some(system.available_memory().min(limit)).filter(|&bytes| bytes > 0)
}

/// How many pairs of a query and an object a search scores exactly.
#[pyfunction]
#[pyo3(signature = (package, k, queries, recall = None))]
pub(crate) fn scored_pairs(
    py: Python<'_>,
    package: Package,
    k: usize,
    queries: Vec<Array>,
    recall: Option<f64>,
) -> PyResult<usize> {
    let mut options = SearchOptions::default();
    (options.k, options.recall) = (k, recall);
    let queries: Vec<_> = queries.iter().map(Array::matrix).collect();
    supervised(py, || {
        let reader = package.0.to_reader()?;
        let search = Search::new(&reader, Some(&queries), &options, Vec::new())?;
        search.scan_all()?;
        Ok(search.scored_pairs())
    })
}
