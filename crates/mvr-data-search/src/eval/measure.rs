//! The measures, each as trec_eval defines it.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use mvr_data::internal::text::quoted;
use mvr_data::{Error, Result};

use crate::run::Hit;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    Ndcg,
    Recall,
    Precision,
    Mrr,
    Map,
    Success,
    Judged,
}

/// Each kind's name, and whether it must have a depth.
const KINDS: [(Kind, &str, bool); 7] = [
    (Kind::Ndcg, "ndcg", false),
    (Kind::Recall, "recall", true),
    (Kind::Precision, "p", true),
    (Kind::Mrr, "mrr", false),
    (Kind::Map, "map", false),
    (Kind::Success, "success", true),
    (Kind::Judged, "judged", true),
];

/// A measure, parsed from a name such as `ndcg@10`, `recall@100`, `p@5`, `mrr`, `map`, `success@5` or `judged@10`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Measure {
    kind: Kind,
    depth: Option<usize>,
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, depth) = text.split_once('@').map_or((text, None), |(name, depth)| (name, Some(depth)));
        let parsed = || {
            let &(kind, _, needs_depth) = KINDS.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name))?;
            let depth = depth.map(str::parse::<std::num::NonZeroUsize>).transpose().ok()?.map(usize::from);
            (depth.is_some() || !needs_depth).then_some(Self { kind, depth })
        };
        let known = "ndcg, mrr or map, each with @K or without, or recall@K, p@K, success@K or judged@K";
        parsed().ok_or_else(|| Error::invalid(format!("{} is no measure; use {known}", quoted(text))))
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = KINDS[self.kind as usize].1;
        f.pad(&self.depth.map_or(name.into(), |depth| format!("{name}@{depth}")))
    }
}

impl serde::Serialize for Measure {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One query's results, as labels.
pub(super) struct Judged {
    /// In rank order. A negative label counts as none.
    labels: Vec<Option<i16>>,
    /// All the query's labels, highest first.
    ideal: Vec<Option<i16>>,
    least_relevant: Option<i16>,
}

impl Judged {
    pub(super) fn new(labels: &BTreeMap<String, i16>, hits: &[Hit], min_relevance: i16) -> Self {
        let usable = |label: Option<&i16>| label.copied().filter(|label| *label >= 0);
        let mut ideal: Vec<_> = labels.values().map(Some).map(usable).collect();
        ideal.sort_unstable_by(|left, right| right.cmp(left));
        let labels = hits.iter().map(|hit| usable(labels.get(&*hit.object_id))).collect();
        Self { labels, ideal, least_relevant: Some(min_relevance) }
    }
}

fn ratio(part: f64, whole: f64) -> f64 {
    if part > 0.0 { part / whole } else { 0.0 }
}

impl Measure {
    /// The depth, if this is recall.
    pub(super) fn recall_depth(self) -> Option<usize> {
        self.depth.filter(|_| self.kind == Kind::Recall)
    }

    pub(super) fn value(self, judged: &Judged) -> f64 {
        let depth = self.depth.unwrap_or(usize::MAX);
        let top = &judged.labels[..judged.labels.len().min(depth)];
        let relevant = judged.ideal.iter().filter(|label| **label >= judged.least_relevant).count() as f64;
        let ranks = top.iter().zip(1..).filter(|(label, _)| **label >= judged.least_relevant);
        let mut ranks = ranks.map(|(_, rank): (_, u64)| rank as f64);
        let gain = |labels: &[Option<i16>]| {
            let discounted =
                |(label, rank): (&Option<i16>, u64)| f64::from(label.unwrap_or(0)) / (rank as f64 + 1.0).log2();
            labels.iter().take(depth).zip(1..).map(discounted).sum()
        };
        match self.kind {
            Kind::Ndcg => ratio(gain(top), gain(&judged.ideal)),
            Kind::Recall => ratio(ranks.count() as f64, relevant),
            Kind::Precision => ranks.count() as f64 / depth as f64,
            Kind::Mrr => ranks.next().map_or(0.0, f64::recip),
            Kind::Map => ratio(ranks.zip(1u32..).map(|(rank, found)| f64::from(found) / rank).sum(), relevant),
            Kind::Success => ranks.next().map_or(0.0, |_| 1.0),
            Kind::Judged => 1.0 - top.iter().filter(|label| label.is_none()).count() as f64 / depth as f64,
        }
    }
}
