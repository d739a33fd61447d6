//! Relevance judgments in memory, as evaluation takes them.

use std::collections::{BTreeMap, HashSet};
use std::ops::{Deref, Index};
use std::sync::Arc;

use crate::format::rows::Judgment;

/// Each judged query's [`Labels`]. It dereferences to a map from query IDs.
///
/// Every query has at least one label, and every object has one label for a query. An object's ID is stored once,
/// however many queries judge it.
///
/// ```
/// let qrels = mvr_data::Qrels::from([("q".into(), [("b".into(), 0), ("a".into(), 2)].into())]);
/// assert_eq!(qrels["q"]["a"], 2);
/// assert_eq!(Vec::from_iter(qrels["q"].iter()), [("a", 2), ("b", 0)]);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Qrels(BTreeMap<String, Labels>);

impl Deref for Qrels {
    type Target = BTreeMap<String, Labels>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl FromIterator<(String, Labels)> for Qrels {
    fn from_iter<I: IntoIterator<Item = (String, Labels)>>(queries: I) -> Self {
        let mut builder = QrelsBuilder::default();
        for (query_id, labels) in queries {
            labels.iter().for_each(|(object_id, label)| builder.add_label(&query_id, object_id, label));
        }
        builder.finish()
    }
}

impl<const N: usize> From<[(String, Labels); N]> for Qrels {
    fn from(queries: [(String, Labels); N]) -> Self {
        queries.into_iter().collect()
    }
}

impl From<BTreeMap<String, BTreeMap<String, i16>>> for Qrels {
    fn from(queries: BTreeMap<String, BTreeMap<String, i16>>) -> Self {
        queries.into_iter().map(|(query_id, labels)| (query_id, labels.into_iter().collect())).collect()
    }
}

/// One query's judged objects, in the order of their IDs, and their labels.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Labels {
    object_ids: Box<[Arc<str>]>,
    labels: Box<[i16]>,
}

impl Labels {
    /// Sorts the judgments. Of an object's labels, as in several pools, the highest counts.
    fn new(mut judgments: Vec<(Arc<str>, i16)>) -> Self {
        judgments.sort_unstable_by(|left, right| left.0.cmp(&right.0).then(right.1.cmp(&left.1)));
        judgments.dedup_by(|later, first| later.0 == first.0);
        let (object_ids, labels): (Vec<_>, Vec<_>) = judgments.into_iter().unzip();
        Self { object_ids: object_ids.into(), labels: labels.into() }
    }

    /// An object's label, if it is judged.
    pub fn get(&self, object_id: &str) -> Option<&i16> {
        self.object_ids.binary_search_by(|id| (**id).cmp(object_id)).ok().map(|row| &self.labels[row])
    }

    /// The number of judged objects.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// True if no object is judged.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// The judged objects' IDs.
    pub fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.object_ids.iter().map(|id| &**id)
    }

    /// The labels, in the order of [`Self::keys`].
    pub fn values(&self) -> impl Iterator<Item = &i16> + Clone {
        self.labels.iter()
    }

    /// Each judged object's ID and label.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i16)> + Clone {
        self.keys().zip(self.values().copied())
    }
}

/// Panics if the object is not judged, as a map does.
impl Index<&str> for Labels {
    type Output = i16;

    #[allow(clippy::expect_used)]
    fn index(&self, object_id: &str) -> &i16 {
        self.get(object_id).expect("the object is not judged")
    }
}

impl FromIterator<(String, i16)> for Labels {
    fn from_iter<I: IntoIterator<Item = (String, i16)>>(judgments: I) -> Self {
        Self::new(judgments.into_iter().map(|(object_id, label)| (object_id.into(), label)).collect())
    }
}

impl<const N: usize> From<[(String, i16); N]> for Labels {
    fn from(judgments: [(String, i16); N]) -> Self {
        judgments.into_iter().collect()
    }
}

/// Collects judgments in any order. Of a pair's labels in several pools, the highest counts.
#[derive(Debug, Default)]
pub struct QrelsBuilder {
    object_ids: HashSet<Arc<str>>,
    by_query: BTreeMap<String, Vec<(Arc<str>, i16)>>,
}

impl QrelsBuilder {
    /// Adds one judgment.
    pub fn add(&mut self, judgment: &Judgment<'_>) {
        self.add_label(judgment.query_id, judgment.object_id, judgment.relevance);
    }

    fn add_label(&mut self, query_id: &str, object_id: &str, label: i16) {
        let interned = self.object_ids.get(object_id).cloned().unwrap_or_else(|| {
            let new = Arc::<str>::from(object_id);
            self.object_ids.insert(new.clone());
            new
        });
        match self.by_query.get_mut(query_id) {
            Some(judgments) => judgments.push((interned, label)),
            None => drop(self.by_query.insert(query_id.into(), vec![(interned, label)])),
        }
    }

    /// The judgments so far.
    pub fn finish(self) -> Qrels {
        Qrels(self.by_query.into_iter().map(|(query_id, judgments)| (query_id, Labels::new(judgments))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_label_of_a_pair_counts_and_a_query_without_labels_is_not_judged() {
        let labels = |pairs: &[(&str, i16)]| pairs.iter().map(|&(id, label)| (id.into(), label)).collect();
        let given =
            [("q", labels(&[("b", 1), ("a", 0)])), ("empty", labels(&[])), ("q", labels(&[("a", 2), ("b", -1)]))];
        let qrels = Qrels::from(given.map(|(query, labels)| (query.into(), labels)));
        assert_eq!(Vec::from_iter(qrels.keys()), ["q"]);
        assert_eq!(Vec::from_iter(qrels["q"].iter()), [("a", 2), ("b", 1)]);
        assert_eq!(qrels["q"].get("c"), None);
    }

    #[test]
    fn an_objects_id_is_stored_once() {
        let qrels = Qrels::from(["p", "q"].map(|query| (query.into(), [("a".into(), 1)].into())));
        assert!(Arc::ptr_eq(&qrels["p"].object_ids[0], &qrels["q"].object_ids[0]));
    }
}
