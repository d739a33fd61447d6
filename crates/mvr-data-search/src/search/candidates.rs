//! The pairs that a rescoring is limited to, by object, so that the package is still read in order.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mvr_data::internal::text::{counted, quoted};
use mvr_data::{Error, Result};

use crate::run::Rankings;

#[derive(Default)]
struct Wanted {
    /// Ascending.
    queries: Vec<usize>,
    found: AtomicBool,
}

pub(super) struct Candidates(HashMap<Box<str>, Wanted>);

impl Candidates {
    pub(super) fn new<'a>(queries: impl Iterator<Item = &'a str>, mut listed: Rankings) -> Self {
        let mut wanted = HashMap::<_, Wanted>::new();
        for (number, query) in queries.enumerate() {
            for hit in listed.remove(query).unwrap_or_default() {
                wanted.entry(hit.object_id).or_default().queries.push(number);
            }
        }
        Self(wanted)
    }

    /// The numbers of the queries that list an object, which is thereby known to exist.
    pub(super) fn claim(&self, object_id: &str) -> &[usize] {
        self.0.get(object_id).map_or(&[], |wanted| {
            wanted.found.store(true, Relaxed);
            &wanted.queries
        })
    }

    pub(super) fn check_all_found(&self, query_ids: &[&str]) -> Result<()> {
        let absent = self.0.iter().filter(|(_, wanted)| !wanted.found.load(Relaxed));
        let Some((id, wanted)) = absent.clone().min_by_key(|(id, _)| *id) else { return Ok(()) };
        let (count, id, query) =
            (counted(absent.count(), "candidate"), quoted(id), quoted(query_ids[wanted.queries[0]]));
        Err(Error::invalid(format!("lacks {count}, such as {id} for query {query}")))
    }
}
