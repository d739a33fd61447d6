//! Searches objects that are in no package yet, as they pass by.

use std::path::Path;

use mvr_data::format::{Codec, TableEncoding};
use mvr_data::{Matrix, Result};

use super::filtered::FilteredPass;
use super::pass::Pass;
use super::queries::Query;
use super::top_k::{TopK, to_run};
use super::window::Object;
use crate::filter::{Kernel, what_has_no_bound};
use crate::maxsim::{Metric, Real, Space};
use crate::run::Run;

/// An exact search of objects that the caller hands over in batches. Its queries' IDs are `0`, `1` and so on.
pub struct StreamSearch {
    space: Space,
    kernel: Option<&'static Kernel>,
    queries: Vec<Query<'static>>,
    top_ks: Vec<TopK>,
    k: usize,
}

impl StreamSearch {
    /// Looks for the top `k` among objects that are stored in this encoding, with this codec.
    pub fn new(metric: Metric, encoding: &TableEncoding, codec: &Codec, k: usize) -> Result<Self> {
        let (dtype, dimension) = (encoding.stored().dtype, encoding.decoded().dimension);
        let space = Space { metric, codec: codec.clone(), dtype, dimension };
        let kernel = Kernel::chosen()?.filter(|_| what_has_no_bound(&space).is_none());
        Ok(Self { space, kernel, queries: Vec::new(), top_ks: Vec::new(), k: k.max(1) })
    }

    /// Adds a query's decoded vectors. It finds only the objects that are offered later.
    pub fn add_query(&mut self, vectors: Matrix<'_>) -> Result<()> {
        let query = Query::copy_of(self.queries.len().to_string(), vectors);
        query.check(self.space.dimension)?;
        self.queries.push(query);
        self.top_ks.push(TopK::new(self.k, None));
        Ok(())
    }

    /// The number of queries.
    pub fn query_count(&self) -> usize {
        self.queries.len()
    }

    /// Searches objects, each given as its ID and stored values. It must run in a pool of threads, and is quickest
    /// with tens of thousands of vectors at a time. `source` names the objects' place in an error.
    pub fn offer<'a>(&self, objects: impl Iterator<Item = (&'a str, Matrix<'a>)>, source: &'a Path) -> Result<()> {
        let window =
            Vec::from_iter(objects.map(|(id, stored)| Object { id, stored, shard: source, progress_bytes: 0 }));
        if window.is_empty() || self.queries.is_empty() {
            return Ok(());
        }
        if self.space.is_float32() { self.search::<f32>(&window) } else { self.search::<f64>(&window) }
    }

    fn search<T: Real>(&self, window: &[Object<'_>]) -> Result<()> {
        let ids = query_ids(&self.queries);
        let matrices = Vec::from_iter(self.queries.iter().map(Query::matrix));
        let pass = Pass::<T>::new(&self.space, &[], &ids, &matrices, &self.top_ks);
        match self.kernel {
            Some(kernel) => FilteredPass::new(&pass, kernel).search(window).map(drop),
            None => pass.search_all(window),
        }
    }

    /// The results among all the objects that were offered.
    pub fn finish(self) -> Result<Run> {
        to_run(&query_ids(&self.queries), self.top_ks)
    }
}

fn query_ids<'a>(queries: &'a [Query<'_>]) -> Vec<&'a str> {
    queries.iter().map(|query| &*query.id).collect()
}
