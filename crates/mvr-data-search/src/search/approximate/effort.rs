//! How sure a search is that no unscored object belongs in its top k.
//!
//! A stored index holds the recall for each effort, so a change to this measure needs a new version of the side table.

/// The objects that are scored beyond k at least, and the errors that must be known before their spread means anything.
pub(super) const FEWEST_EXTRA: usize = 14;
/// The more objects have been scored for each result, the more lie just behind them. On real ColBERT vectors, this
/// weight gives easy and hard queries about the same recall at one effort, for any k.
const CROWDING_WEIGHT: f64 = 0.75;

/// The differences between the exact scores so far and their estimates.
#[derive(Debug, Default)]
pub(super) struct Errors {
    scored: usize,
    /// Copies of an object follow each other, and tell nothing new. So they are not counted here.
    distinct: usize,
    last: Option<(f64, f64)>,
    mean: f64,
    squared_deviations: f64,
}

impl Errors {
    pub(super) fn scored(&self) -> usize {
        self.scored
    }

    pub(super) fn add(&mut self, estimate: f64, score: f64) {
        self.scored += 1;
        if self.last.replace((estimate, score)) != Some((estimate, score)) {
            // Welford's method.
            self.distinct += 1;
            let deviation = score - estimate - self.mean;
            self.mean += deviation / self.distinct as f64;
            self.squared_deviations += deviation * (score - estimate - self.mean);
        }
    }

    /// By how many standard deviations the next object is expected to miss the k-th best score, less a term for the
    /// crowd behind it. Where that cannot be told, it is minus infinity.
    pub(super) fn effort(&self, k: usize, kth_score: f64, next_estimate: f64) -> f64 {
        let deviation = (self.squared_deviations / self.distinct as f64).sqrt();
        let crowding = (self.scored as f64 / k as f64).ln();
        let effort = (kth_score - next_estimate - self.mean) / deviation - CROWDING_WEIGHT * crowding;
        let is_known = self.scored >= k + FEWEST_EXTRA && self.distinct >= FEWEST_EXTRA && !effort.is_nan();
        if is_known { effort } else { f64::NEG_INFINITY }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_effort_is_the_gap_in_deviations_less_the_crowding() {
        let mut errors = Errors::default();
        (0..20).for_each(|at| errors.add(f64::from(at), f64::from(at + [1, 5][at as usize % 2])));
        // The errors have the mean 3 and the deviation 2.
        assert!((errors.effort(5, 17.0, 6.0) - (4.0 - 0.75 * 4f64.ln())).abs() < 1e-12);
        assert_eq!(errors.effort(10, 17.0, 6.0), f64::NEG_INFINITY);
    }

    #[test]
    fn copies_of_one_object_give_no_confidence() {
        let mut errors = Errors::default();
        (0..100).for_each(|_| errors.add(9.0, 10.0));
        assert_eq!(errors.effort(10, 10.0, 8.9), f64::NEG_INFINITY);
    }
}
