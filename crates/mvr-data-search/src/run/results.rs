//! One query's results.

use std::cmp::Ordering;

/// `Less` if the left result ranks higher: by score descending, then by ID descending as bytes, as in trec_eval.
///
/// Scores are never NaN, and 0 equals -0. The IDs are compared only in a tie.
pub(crate) fn rank_order(left_score: f64, right_score: f64, compare_ids: impl FnOnce() -> Ordering) -> Ordering {
    right_score.partial_cmp(&left_score).unwrap_or(Ordering::Equal).then_with(|| compare_ids().reverse())
}

/// Scores and IDs. A result takes the bytes of its ID, and nine more.
#[derive(Debug, Default)]
pub(crate) struct Results {
    /// All the IDs, end to end.
    ids: String,
    /// Each ID's length, as bytes that sum to it: all are 255 but the last.
    id_lengths: Vec<u8>,
    scores: Vec<f64>,
}

impl Results {
    /// Empty, with room for as much as `other` holds.
    pub(super) fn with_room_for(other: &Self) -> Self {
        Self {
            ids: String::with_capacity(other.ids.len() + other.ids.len() / 8),
            id_lengths: Vec::with_capacity(other.id_lengths.len()),
            scores: Vec::with_capacity(other.scores.len()),
        }
    }

    pub(super) fn push(&mut self, score: f64, id: &str) {
        let most = usize::from(u8::MAX);
        if id.len() >= most {
            self.id_lengths.extend(std::iter::repeat_n(u8::MAX, id.len() / most));
        }
        self.id_lengths.push((id.len() % most) as u8);
        self.ids.push_str(id);
        self.scores.push(score);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.ids.shrink_to_fit();
        self.id_lengths.shrink_to_fit();
        self.scores.shrink_to_fit();
    }

    pub(super) fn view(&self) -> Ranking<'_> {
        Ranking { ids: &self.ids, id_lengths: &self.id_lengths, scores: &self.scores }
    }

    /// Sorts the results, best first, unless they are in that order already.
    pub(super) fn ranked(self) -> Self {
        let is_ranked = self.scores.is_sorted_by(|left, right| left > right)
            || self.view().results().is_sorted_by(|left, right| compare(left, right).is_le());
        if is_ranked { self } else { Self::best_of(self.view().results().collect(), usize::MAX) }
    }

    /// The best `k` of some results, best first. No ID may be among them twice.
    pub(crate) fn best_of(mut results: Vec<(f64, &str)>, k: usize) -> Self {
        if k < results.len() {
            results.select_nth_unstable_by(k, compare);
            results.truncate(k);
        }
        results.sort_unstable_by(compare);
        results.into_iter().collect()
    }
}

fn compare(left: &(f64, &str), right: &(f64, &str)) -> Ordering {
    rank_order(left.0, right.0, || left.1.cmp(right.1))
}

impl<'a> FromIterator<(f64, &'a str)> for Results {
    fn from_iter<I: IntoIterator<Item = (f64, &'a str)>>(results: I) -> Self {
        let mut all = Self::default();
        results.into_iter().for_each(|(score, id)| all.push(score, id));
        all.shrink_to_fit();
        all
    }
}

/// One query's results. Those of a [`Run`](super::Run) are best first.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Ranking<'a> {
    ids: &'a str,
    id_lengths: &'a [u8],
    /// Each result's score.
    pub scores: &'a [f64],
}

impl<'a> Ranking<'a> {
    /// Each result's ID.
    #[inline]
    pub fn ids(self) -> impl Iterator<Item = &'a str> + Clone {
        let (mut rest, mut lengths) = (self.ids, self.id_lengths.iter());
        self.scores.iter().map(move |_| {
            let mut length = 0;
            for &part in lengths.by_ref() {
                length += usize::from(part);
                if part < u8::MAX {
                    break;
                }
            }
            let id;
            (id, rest) = rest.split_at(length);
            id
        })
    }

    /// Each result's score and ID.
    #[inline]
    pub fn results(self) -> impl Iterator<Item = (f64, &'a str)> + Clone {
        self.scores.iter().copied().zip(self.ids())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_of_any_length_come_back() {
        let ids = [0, 1, 254, 255, 256, 510, 3, 70_000].map(|bytes| "é".repeat(bytes / 2) + &"x".repeat(bytes % 2));
        let results: Results = ids.iter().map(|id| (0.0, id.as_str())).collect();
        assert_eq!(Vec::from_iter(results.view().ids()), ids);
    }
}
