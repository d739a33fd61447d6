//! How sure a search is that no unscored object belongs in its top k.
//!
//! A stored index holds the recall for each effort. So a change to this measure, or to the estimates, needs a new
//! version of the side table.

/// The objects that are scored beyond k at least, and the errors that must be known before their spread means anything.
pub(super) const FEWEST_EXTRA: usize = 14;
/// A search for fewer results works as if for this many. The best object alone says little about a query.
pub(super) const LEAST_DEPTH: usize = 10;

/// The exact scores of a query's first objects, and how they differ from their estimates.
#[derive(Debug, Default)]
pub(super) struct Evidence {
    /// Each score with its object's place in the order of the estimates, from 1. The highest score is first.
    ranked: Vec<(f64, usize)>,
    /// Copies of an object follow each other, and tell nothing new. So their errors count once.
    errors: usize,
    last: Option<(f64, f64)>,
    mean_error: f64,
    squared_deviations: f64,
}

impl Evidence {
    /// The number of objects that have been scored.
    pub(super) fn count(&self) -> usize {
        self.ranked.len()
    }

    /// The number of objects that have at least this score.
    pub(super) fn count_from(&self, least: f64) -> usize {
        self.ranked.partition_point(|&(score, _)| score >= least)
    }

    /// Adds the next objects, each as its estimate and its score.
    pub(super) fn extend(&mut self, objects: impl Iterator<Item = (f64, f64)>) {
        for (estimate, score) in objects {
            self.ranked.push((score, self.count() + 1));
            if self.last.replace((estimate, score)) != Some((estimate, score)) {
                // Welford's method.
                self.errors += 1;
                let deviation = score - estimate - self.mean_error;
                self.mean_error += deviation / self.errors as f64;
                self.squared_deviations += deviation * (score - estimate - self.mean_error);
            }
        }
        self.ranked.sort_by(|(left, _), (right, _)| right.total_cmp(left));
    }

    /// The sum of two terms, or minus infinity while too little is known:
    ///
    /// - by how many standard deviations of the errors the next object is expected to miss the k-th best score;
    /// - the logarithm of how far the search has gone beyond the mean place at which it found its top k.
    ///
    /// The first alone grows too slowly among millions of objects, and the second alone is fooled by a lucky start.
    pub(super) fn effort(&self, k: usize, next_estimate: f64) -> f64 {
        let k = k.max(LEAST_DEPTH);
        if self.count() < k + FEWEST_EXTRA || self.errors < FEWEST_EXTRA {
            return f64::NEG_INFINITY;
        }
        let deviation = (self.squared_deviations / self.errors as f64).sqrt();
        let gap = self.ranked[k - 1].0 - next_estimate - self.mean_error;
        let mean_place = self.ranked[..k].iter().map(|(_, place)| place).sum::<usize>() as f64 / k as f64;
        // `max` also replaces a NaN.
        (gap / deviation + (self.count() as f64 / mean_place).ln()).max(f64::NEG_INFINITY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_effort_is_the_gap_in_deviations_plus_the_way_beyond_the_results() {
        let mut evidence = Evidence::default();
        // The errors have the mean 3 and the deviation 2. The tenth score is 215, and the top 10 came first.
        evidence.extend((0..30).map(|at| (300.0 - 10.0 * at as f64, 300.0 - 10.0 * at as f64 + [1.0, 5.0][at % 2])));
        assert!((evidence.effort(10, 202.0) - (5.0 + (30.0f64 / 5.5).ln())).abs() < 1e-9);
        assert_eq!(evidence.effort(1, 202.0), evidence.effort(10, 202.0));
        assert_eq!(evidence.effort(17, 0.0), f64::NEG_INFINITY);
        assert_eq!(evidence.count_from(215.0), 10);
    }

    #[test]
    fn copies_of_one_object_give_no_confidence() {
        let mut evidence = Evidence::default();
        evidence.extend([(9.0, 10.0); 100].into_iter());
        assert_eq!(evidence.effort(10, 8.9), f64::NEG_INFINITY);
    }
}
