//! Chooses centroids for a sample of vectors.
//!
//! A token's vectors lie close together, so the mean of each frequent token is a far better start than a random vector.
//! The other seeds are vectors that the seeds so far serve badly. Lloyd's algorithm then refines them all.

use std::cmp::Reverse;

use half::f16;
use half::slice::HalfFloatSliceExt;
use hashbrown::HashMap;

use super::{CentroidIndex, Centroids, Means, Nearest};
use crate::cpu::for_each_here;
use crate::error::Result;

/// Rounds of Lloyd's algorithm, and how many of the first add seeds. More rounds hardly change a ranking.
const ROUNDS: usize = 4;
const SEEDING_ROUNDS: usize = 2;
/// The vectors that one thread assigns at once.
const VECTORS_PER_TASK: usize = 4096;

/// The vectors that are clustered, in half precision so that many fit.
#[derive(Debug, Clone, Copy)]
pub struct Points<'a> {
    /// The values, vector after vector.
    pub values: &'a [f16],
    /// The number of values in one vector.
    pub dimension: usize,
    /// Each vector's token ID, if it has one.
    pub token_ids: &'a [Option<i64>],
}

/// A number that looks random, and is the same for equal input: SplitMix64's output function.
pub fn scrambled(number: u64) -> u64 {
    let mut bits = number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// Up to `count` centroids for one or more points. It uses the pool of threads that it runs on, if any.
///
/// `proceed` is called between steps of about a second, and its error ends the work.
pub fn find_centroids(points: Points<'_>, count: usize, proceed: &dyn Fn() -> Result<()>) -> Result<Centroids> {
    let mut centroids = points.token_means(count * 3 / 4);
    if centroids.values.is_empty() {
        points.append_rows(points.draw(count.div_ceil(4), 0, |_| 1.0), &mut centroids);
    }
    for round in 0..ROUNDS {
        proceed()?;
        let index = CentroidIndex::new(centroids);
        let nearest = points.assign(&index)?;
        centroids = index.into_centroids();
        points.means(nearest.iter().map(|nearest| Some(nearest.centroid as usize)), &mut centroids);
        if round < SEEDING_ROUNDS {
            let wanted = count.saturating_sub(centroids.count()) / (SEEDING_ROUNDS - round);
            let seeds = points.draw(wanted, round as u64 + 1, |row| nearest[row].distance * nearest[row].distance);
            points.append_rows(seeds, &mut centroids);
        }
    }
    Ok(centroids)
}

impl Points<'_> {
    fn count(self) -> usize {
        self.values.len() / self.dimension
    }

    fn append_rows(self, rows: Vec<usize>, centroids: &mut Centroids) {
        for row in rows {
            centroids
                .values
                .extend(self.values[row * self.dimension..][..self.dimension].iter().map(|value| value.to_f32()));
        }
    }

    /// Draws up to `count` rows, each with a chance in proportion to its weight (priority sampling).
    fn draw(self, count: usize, seed: u64, weight: impl Fn(usize) -> f32) -> Vec<usize> {
        let priority = |row: usize| weight(row) / ((scrambled(seed << 32 | row as u64) >> 40) + 1) as f32;
        let mut rows = Vec::from_iter((0..self.count()).map(|row| (Reverse(priority(row).to_bits()), row)));
        rows.retain(|(Reverse(priority), _)| *priority > 0);
        if count < rows.len() {
            rows.select_nth_unstable(count);
            rows.truncate(count);
        }
        rows.sort_unstable();
        rows.into_iter().map(|(_, row)| row).collect()
    }

    /// The means of up to `most` tokens that occur more than once, the most frequent first.
    fn token_means(self, most: usize) -> Centroids {
        let mut counts = HashMap::<i64, usize>::new();
        self.token_ids.iter().flatten().for_each(|&token_id| *counts.entry(token_id).or_default() += 1);
        let mut frequent = Vec::from_iter(counts.into_iter().filter(|(_, count)| *count > 1));
        frequent.sort_unstable_by_key(|&(token_id, count)| (Reverse(count), token_id));
        let mut token_ids = Vec::from_iter(frequent.into_iter().take(most).map(|(token_id, _)| token_id));
        // In order, they compress well.
        token_ids.sort_unstable();
        let centroid_of = HashMap::<_, _>::from_iter(token_ids.iter().copied().zip(0..));
        let values = vec![0.0; token_ids.len() * self.dimension];
        let mut centroids = Centroids { values, dimension: self.dimension, token_ids };
        self.means(self.token_ids.iter().map(|token_id| centroid_of.get(token_id.as_ref()?).copied()), &mut centroids);
        centroids
    }

    /// Moves each centroid to the mean of the points that `owners` gives it.
    fn means(self, owners: impl Iterator<Item = Option<usize>>, centroids: &mut Centroids) {
        let mut means = Means::new(centroids.count(), self.dimension);
        let mut vector = vec![0.0; self.dimension];
        for (point, owner) in self.values.chunks_exact(self.dimension).zip(owners) {
            if let Some(centroid) = owner {
                point.convert_to_f32_slice(&mut vector);
                means.add(centroid, &vector);
            }
        }
        means.move_centroids(&mut centroids.values);
    }

    fn assign(self, index: &CentroidIndex) -> Result<Vec<Nearest>> {
        let mut nearest = vec![Nearest { centroid: 0, distance: 0.0 }; self.count()];
        let tasks = self.values.chunks(VECTORS_PER_TASK * self.dimension).zip(self.token_ids.chunks(VECTORS_PER_TASK));
        let tasks = tasks.zip(nearest.chunks_mut(VECTORS_PER_TASK));
        for_each_here(tasks.collect(), |vectors: &mut Vec<f32>, ((points, token_ids), nearest)| {
            vectors.resize(points.len(), 0.0);
            points.convert_to_f32_slice(vectors);
            nearest.copy_from_slice(&index.nearest(vectors, token_ids));
            Ok(())
        })?;
        Ok(nearest)
    }
}
