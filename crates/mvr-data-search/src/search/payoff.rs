//! Whether the 8-bit filter saves time on a window of objects. The answer changes the speed, and never the result.
//!
//! Costs are for one vector of an object, in units of the float32 kernel's time for one query vector.

use mvr_data::{Matrix, Result};
use rayon::prelude::*;

use super::pass::{Pass, Scratch};
use super::window::Object;
use crate::filter::{Int8Filter, Int8Scratch, Kernel};
use crate::maxsim::{PANEL_VECTORS, Real};

/// Rounding floats to integers. Stored integers cost no more to prepare for the filter than for the float32 kernel.
const ROUNDING_COST: f64 = 8.0;
/// Scoring scattered pairs is this much slower than scoring all of them in order.
const RESCORING_SLOWDOWN: f64 = 1.4;

const SAMPLED_QUERIES: usize = 8;
/// One object in this many is sampled, so that a filter which does not pay costs a percent or two at most.
const OBJECTS_PER_SAMPLE: usize = 96;
/// The least sample, unless it would be over a sixteenth of a window of long objects.
const FEWEST_SAMPLED_OBJECTS: usize = 8;

/// Tries the filter on a sample of the queries and objects.
pub(super) struct Payoff<'a, T> {
    pass: &'a Pass<'a, T>,
    /// The filter pays if less than this share of the pairs must be rescored.
    break_even: f64,
    sampled_queries: Vec<usize>,
    filter: Int8Filter,
}

/// `count` of the positions below `total`, evenly spread; or all of them, if there are fewer.
fn spread(count: usize, total: usize) -> Vec<usize> {
    let count = count.min(total);
    (0..count).map(|sample| sample * total / count).collect()
}

impl<'a, T: Real> Payoff<'a, T> {
    pub(super) fn new(pass: &'a Pass<'a, T>, kernel: &'static Kernel) -> Self {
        let lanes = pass.queries.iter().map(Matrix::rows).sum::<usize>().next_multiple_of(PANEL_VECTORS) as f64;
        let filtering =
            lanes / kernel.speedup + if pass.space.stored_integers().is_some() { 0.0 } else { ROUNDING_COST };
        let lanes_singly: usize = pass.queries.iter().map(|query| query.rows().next_multiple_of(PANEL_VECTORS)).sum();
        let break_even = (lanes - filtering) / (lanes_singly as f64 * RESCORING_SLOWDOWN);

        let sampled_queries = spread(SAMPLED_QUERIES, pass.queries.len());
        let matrices: Vec<_> = sampled_queries.iter().map(|&query| pass.queries[query]).collect();
        Self { pass, break_even, sampled_queries, filter: Int8Filter::new(kernel, pass.space, &matrices) }
    }

    pub(super) fn filter_pays(&self, window: &[Object<'_>]) -> Result<bool> {
        // Each query must score enough objects to fill its top k, whatever their bounds.
        let top_k = &self.pass.top_ks[0];
        let to_fill = if top_k.threshold().is_finite() { 0 } else { top_k.offers_to_fill() };
        Ok((to_fill as f64) < self.break_even * window.len() as f64 && self.share_to_rescore(window)? < self.break_even)
    }

    /// An estimate of the share of the work that the bounds will leave.
    fn share_to_rescore(&self, window: &[Object<'_>]) -> Result<f64> {
        let sample_size =
            (window.len() / OBJECTS_PER_SAMPLE).max(window.len().div_ceil(16).min(FEWEST_SAMPLED_OBJECTS));
        let sample = spread(sample_size, window.len()).into_par_iter().map(|at| &window[at]);
        let trials: Vec<_> = sample.map(|object| self.try_on(object)).collect::<Result<_>>()?;

        let mut vectors_left = 0;
        for (column, &query) in self.sampled_queries.iter().enumerate() {
            let top_k = &self.pass.top_ks[query];
            // The sample's counterpart of the window's k-th best score.
            let rank = top_k.offers_to_fill().saturating_mul(trials.len()).div_ceil(window.len());
            let mut scores: Vec<_> = trials.iter().map(|trial| trial.scores[column]).collect();
            scores.sort_unstable_by(|left, right| right.total_cmp(left));
            let threshold = scores[rank.min(scores.len()) - 1].max(top_k.threshold());
            let left = trials.iter().filter(|trial| f64::from(trial.bounds[column]) >= threshold);
            vectors_left += left.map(|trial| trial.vectors).sum::<usize>();
        }
        let vectors: usize = trials.iter().map(|trial| trial.vectors).sum();
        Ok(vectors_left as f64 / (vectors * self.sampled_queries.len()) as f64)
    }

    fn try_on(&self, object: &Object<'_>) -> Result<Trial> {
        let scores = self.pass.score(object, &self.sampled_queries, &mut Scratch::default())?;
        let mut bounds = vec![0.0; scores.len()];
        self.filter.bound(&[object.stored], &mut Int8Scratch::default(), &mut bounds)?;
        Ok(Trial { vectors: object.stored.rows(), scores, bounds })
    }
}

/// A sampled object, with its score and bound for each sampled query.
struct Trial {
    vectors: usize,
    scores: Vec<f64>,
    bounds: Vec<f32>,
}
