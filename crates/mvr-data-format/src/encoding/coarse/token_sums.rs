//! The sum of each token's directions in a whole table, which is gathered while the sample is drawn.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::directions::remove_context;

/// The sums take at most 128 MB. Tokens that first occur after that are rare among the rare, and are left out.
const MOST_VALUES: usize = 1 << 25;

#[derive(Debug)]
struct TokenSum {
    vectors: usize,
    /// Without their context, but with the table's mean, which is not known yet.
    directions: Box<[f32]>,
    /// How many times that mean is in `directions`.
    means: f32,
}

#[derive(Debug)]
pub(super) struct TokenSums {
    zeros: Vec<f32>,
    sums: HashMap<i64, TokenSum>,
}

impl TokenSums {
    pub(super) fn new(dimension: usize) -> Self {
        Self { zeros: vec![0.0; dimension], sums: HashMap::new() }
    }

    /// Adds consecutive directions of one object, and leaves them changed.
    #[inline(always)]
    pub(super) fn add(&mut self, directions: &mut [f32], token_ids: &[Option<i64>]) {
        // Removing the context is linear, so what it does to ones is what it does to the mean.
        let mut means = vec![1.0; token_ids.len()];
        remove_context(&mut means, &[0.0]);
        remove_context(directions, &self.zeros);
        for ((direction, means), token_id) in directions.chunks_exact(self.zeros.len()).zip(means).zip(token_ids) {
            let Some(token_id) = *token_id else { continue };
            if self.sums.len() * self.zeros.len() >= MOST_VALUES && !self.sums.contains_key(&token_id) {
                continue;
            }
            let empty = || TokenSum { vectors: 0, directions: self.zeros[..].into(), means: 0.0 };
            let sum = self.sums.entry(token_id).or_insert_with(empty);
            sum.vectors += 1;
            sum.means += means;
            sum.directions.iter_mut().zip(direction).for_each(|(sum, value)| *sum += value);
        }
    }

    /// The tokens' IDs, the most frequent first.
    pub(super) fn token_ids(&self) -> Vec<i64> {
        let mut token_ids = Vec::from_iter(self.sums.keys().copied());
        token_ids.sort_by_cached_key(|&token_id| (Reverse(self.sums[&token_id].vectors), token_id));
        token_ids
    }

    /// The centroid of one of [`Self::token_ids`], given the mean of all directions.
    pub(super) fn centroid(&self, token_id: i64, mean: &[f32]) -> impl Iterator<Item = f32> {
        let sum = &self.sums[&token_id];
        sum.directions.iter().zip(mean).map(|(value, mean)| (value - sum.means * mean) / sum.vectors as f32)
    }
}
