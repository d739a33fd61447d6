//! The viewer's own searches. One is exact, unless that is slow and the package has an index of vectors.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use mvr_data::{Allow, DataReader, Matrix, Result};
use mvr_data_search::{Found, Metric, Ranking, Search, SearchOptions, search_vectors};

use super::recent::Recent;
use super::within;
use crate::links::Subject;

/// An exact search that takes longer is slow.
const PATIENCE: Duration = Duration::from_millis(500);
const RECALL: f64 = 0.99;
/// The numbers of results that are tried with the index. That of a small package serves only the second.
const DEPTHS: [usize; 2] = [100, 10];

/// The results for one query.
pub(crate) struct Searched(pub(crate) Found);

impl Searched {
    pub(crate) fn ranking(&self) -> Ranking<'_> {
        self.0.run.ranking_or_empty("0")
    }
}

/// What decides a search's results.
#[derive(Clone, PartialEq)]
pub(crate) struct SearchRequest {
    pub(crate) subject: Subject,
    pub(crate) metric: Metric,
    pub(crate) must_be_exact: bool,
}

pub(crate) struct Searches {
    allow: Allow,
    /// Whether the last exact search was slow, so that the next need not find that out again.
    is_slow: AtomicBool,
    recent: Recent<SearchRequest, Searched>,
}

impl Searches {
    pub(super) fn new(allow: Allow) -> Self {
        Self { allow, is_slow: AtomicBool::new(false), recent: Recent::default() }
    }

    /// The results, if they are still at hand.
    pub(crate) fn recent(&self, request: &SearchRequest) -> Option<Arc<Searched>> {
        self.recent.get(request)
    }

    pub(crate) fn search(
        &self,
        package: &DataReader,
        query: Matrix<'_>,
        request: SearchRequest,
    ) -> Result<Arc<Searched>> {
        let mut exact = SearchOptions::default();
        exact.metric = Some(request.metric);
        exact.allow = self.allow;
        let search_exactly = || {
            let start = Instant::now();
            let found = search_vectors(package, &[query], &exact);
            self.is_slow.store(start.elapsed() >= PATIENCE, Relaxed);
            found
        };
        let search = || {
            let approximate = if request.must_be_exact { None } else { through_index(package, query, &exact)? };
            let Some(approximate) = approximate else { return search_exactly() };
            let in_time = if self.is_slow.load(Relaxed) { None } else { within(PATIENCE, search_exactly)? };
            in_time.map_or_else(|| search_vectors(package, &[query], &approximate), Ok)
        };
        self.recent.get_or_make(request.clone(), || search().map(Searched))
    }
}

/// The options of the deepest search that the package's index of vectors serves, if it has one.
fn through_index(package: &DataReader, query: Matrix<'_>, exact: &SearchOptions) -> Result<Option<SearchOptions>> {
    if package.vector_index()?.is_none() {
        return Ok(None);
    }
    let mut options = exact.clone();
    options.recall = Some(RECALL);
    for depth in DEPTHS {
        options.k = depth;
        if Search::new(package, Some(&[query]), &options, Vec::new())?.expected_recall().is_some() {
            return Ok(Some(options));
        }
    }
    Ok(None)
}
