//! The query-object pairs to rerank. They are indexed by object, so that the package is still read in order.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use mvr_data::text::{counted, quoted};

use crate::run::Run;

struct Candidate {
    /// The indices of the queries that list the object, in ascending order.
    queries: Vec<usize>,
    /// Whether the package has the object.
    found: AtomicBool,
}

pub(super) struct Candidates(HashMap<Box<str>, Candidate>);

impl Candidates {
    pub(super) fn new<'a>(queries: impl Iterator<Item = &'a str>, run: &Run) -> Self {
        let mut by_number = vec![Vec::new(); run.object_ids().next_number()];
        for (index, query) in queries.enumerate() {
            for &object in run.ranking_or_empty(query).objects {
                by_number[object as usize].push(index);
            }
        }
        let listed = by_number.into_iter().enumerate().filter(|(_, queries)| !queries.is_empty());
        let candidate =
            |(object, queries)| (run.object_ids().text(object).into(), Candidate { queries, found: false.into() });
        Self(listed.map(candidate).collect())
    }

    /// The objects that any of the chosen queries lists.
    pub(super) fn listed_by(&self, is_chosen: impl Fn(&usize) -> bool) -> HashSet<&str> {
        let listed = self.0.iter().filter(|(_, candidate)| candidate.queries.iter().any(&is_chosen));
        listed.map(|(id, _)| &**id).collect()
    }

    /// Records that the package has this object, and returns the indices of the queries that list it.
    pub(super) fn mark_found(&self, object_id: &str) -> &[usize] {
        let Some(candidate) = self.0.get(object_id) else { return &[] };
        candidate.found.store(true, Relaxed);
        &candidate.queries
    }

    /// The number of candidates that the package lacks, with an example.
    pub(super) fn describe_absent(&self, query_ids: &[&str]) -> Option<String> {
        let absent = self.0.iter().filter(|(_, candidate)| !candidate.found.load(Relaxed));
        let (id, candidate) = absent.clone().min_by_key(|(id, _)| *id)?;
        let count = counted(absent.count(), "candidate");
        Some(format!("{count}, such as {} for query {}", quoted(id), quoted(query_ids[candidate.queries[0]])))
    }

    /// For each query, how many of its candidates were scored.
    pub(super) fn count_found(&self, query_ids: &[&str], exclude_self: bool) -> Vec<usize> {
        let mut counts = vec![0; query_ids.len()];
        for (id, candidate) in self.0.iter().filter(|(_, candidate)| candidate.found.load(Relaxed)) {
            for &query in &candidate.queries {
                counts[query] += usize::from(!(exclude_self && query_ids[query] == &**id));
            }
        }
        counts
    }
}
