//! The query-object pairs to rerank. They are indexed by object, so that the package is still read in order.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mvr_data::internal::text::{counted, quoted};
use mvr_data::{Error, Result};

use crate::run::Rankings;

#[derive(Default)]
struct Candidate {
    /// The indices of the queries that list the object, in ascending order.
    queries: Vec<usize>,
    /// Whether the package has the object.
    found: AtomicBool,
}

pub(super) struct Candidates(HashMap<Box<str>, Candidate>);

impl Candidates {
    pub(super) fn new<'a>(queries: impl Iterator<Item = &'a str>, mut run: Rankings) -> Self {
        let mut by_object = HashMap::<_, Candidate>::new();
        for (index, query) in queries.enumerate() {
            for hit in run.remove(query).unwrap_or_default() {
                by_object.entry(hit.object_id).or_default().queries.push(index);
            }
        }
        Self(by_object)
    }

    /// Records that the package has this object, and returns the indices of the queries that list it.
    pub(super) fn mark_found(&self, object_id: &str) -> &[usize] {
        let Some(candidate) = self.0.get(object_id) else { return &[] };
        candidate.found.store(true, Relaxed);
        &candidate.queries
    }

    pub(super) fn check_all_found(&self, query_ids: &[&str]) -> Result<()> {
        let absent = self.0.iter().filter(|(_, candidate)| !candidate.found.load(Relaxed));
        let Some((id, candidate)) = absent.clone().min_by_key(|(id, _)| *id) else { return Ok(()) };
        let count = counted(absent.count(), "candidate");
        let id = quoted(id);
        let query = quoted(query_ids[candidate.queries[0]]);
        Err(Error::invalid(format!("lacks {count}, such as {id} for query {query}")))
    }
}
