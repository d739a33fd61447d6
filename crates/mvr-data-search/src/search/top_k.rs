//! The best results so far, and the run that they become.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::sync::Mutex;

use mvr_data::threads::locked;
use mvr_data::{Error, Result, RuleCode};

use crate::run::{Run, RunBuilder, rank_order};

/// One result. A better one compares as less, so ascending order is rank order.
struct Hit {
    score: f64,
    object_id: Box<str>,
}

impl Hit {
    /// `Less` if this hit ranks above the given result.
    fn rank_against(&self, score: f64, object_id: &str) -> Ordering {
        rank_order(self.score, score, || (*self.object_id).cmp(object_id))
    }
}

impl Ord for Hit {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank_against(other.score, &other.object_id)
    }
}

impl PartialOrd for Hit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Hit {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Hit {}

/// One query's best `k` hits, in a heap with the worst on top. Threads share it, so more threads take no more memory.
pub(super) struct TopK {
    k: usize,
    /// An object that is never kept.
    excluded: Option<String>,
    hits: Mutex<BinaryHeap<Hit>>,
}

impl TopK {
    pub(super) fn new(k: usize, excluded: Option<&str>) -> Self {
        Self { k, excluded: excluded.map(String::from), hits: Mutex::default() }
    }

    /// How many different objects are sure to fill it.
    pub(super) fn offers_to_fill(&self) -> usize {
        self.k.saturating_add(usize::from(self.excluded.is_some()))
    }

    /// No object that scores below this can be kept any more.
    pub(super) fn threshold(&self) -> f64 {
        let hits = locked(&self.hits);
        hits.peek().filter(|_| hits.len() == self.k).map_or(f64::NEG_INFINITY, |worst| worst.score)
    }

    /// The scores and IDs, the best first.
    pub(super) fn into_ranked(self) -> impl Iterator<Item = (f64, Box<str>)> {
        let hits = std::mem::take(&mut *locked(&self.hits));
        hits.into_sorted_vec().into_iter().map(|hit| (hit.score, hit.object_id))
    }

    /// Keeps those of the scored objects that are among the best `k` so far.
    pub(super) fn offer<'a>(&self, scored: impl Iterator<Item = (f64, &'a str)>) {
        let mut hits = locked(&self.hits);
        for (score, id) in scored.filter(|(_, id)| Some(*id) != self.excluded.as_deref()) {
            if hits.len() < self.k {
                hits.push(Hit { score, object_id: id.into() });
            } else if let Some(mut worst) = hits.peek_mut()
                && worst.rank_against(score, id).is_gt()
            {
                *worst = Hit { score, object_id: id.into() };
            }
        }
    }
}

/// The run, given each query's ID and top k.
pub(super) fn to_run(query_ids: &[&str], top_ks: Vec<TopK>) -> Result<Run> {
    let mut run = RunBuilder::default();
    for (query, top_k) in query_ids.iter().zip(top_ks) {
        // Scores are never NaN here, so only an ID that the package has twice is refused.
        let added = locked(&top_k.hits).iter().try_for_each(|hit| run.add(query, &hit.object_id, hit.score));
        added.map_err(|error| {
            Error::broken(RuleCode::IdDuplicate, format!("base repeats an ID, so the run {}", error.message()))
        })?;
    }
    run.finish()
}
