//! Product quantisation: each part of a vector is replaced by the nearest of that part's 256 codewords.

use super::codebook::CHOICES;
use super::form::Form;
use crate::clustering::{Means, sort_key};
use crate::cpu::{self, for_each_here};
use crate::error::Result;

const ROUNDS: usize = 8;

/// One value of each of a part's codewords.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Row([f32; CHOICES]);

/// One part's codewords c, ready to be searched: a row of |c|², and then a row of −2·c for each value.
#[derive(Debug)]
pub(super) struct Part(Vec<Row>);

impl Part {
    pub(super) fn new(codewords: &[f32]) -> Self {
        let width = codewords.len() / CHOICES;
        let mut rows = vec![Row([0.0; CHOICES]); width + 1];
        for (choice, codeword) in codewords.chunks_exact(width).enumerate() {
            for (at, value) in codeword.iter().enumerate() {
                rows[0].0[choice] += value * value;
                rows[at + 1].0[choice] = -2.0 * value;
            }
        }
        Self(rows)
    }

    /// The nearest codeword's number. Call it within [`cpu::vectorized`].
    #[inline(always)]
    pub(super) fn nearest(&self, values: &[f32]) -> u8 {
        match values.len() {
            8 => self.nearest_of_width::<8>(values),
            4 => self.nearest_of_width::<4>(values),
            _ => self.nearest_of_width::<2>(values),
        }
    }

    #[inline(always)]
    fn nearest_of_width<const WIDTH: usize>(&self, values: &[f32]) -> u8 {
        let (values, squares, rows) = (&values[..WIDTH], &self.0[0].0, &self.0[1..=WIDTH]);
        let own_square = values.iter().fold(0.0, |sum, value| sum + value * value);
        let mut least = i32::MAX;
        for (choice, square) in squares.iter().enumerate() {
            let mut distance = square + own_square;
            for at in 0..WIDTH {
                distance = rows[at].0[choice].mul_add(values[at], distance);
            }
            least = least.min(sort_key(distance, choice, CHOICES as i32 - 1));
        }
        least as u8
    }
}

/// Each part's codewords, by k-means on `vectors`, which are padded to whole parts.
pub(super) fn train_codewords(form: Form, vectors: &[f32]) -> Result<Vec<f32>> {
    let width = form.part_width();
    let mut codewords = vec![0.0; CHOICES * form.padded()];
    for_each_here(codewords.chunks_exact_mut(CHOICES * width).enumerate().collect(), |(), (part, codewords)| {
        let of_part = vectors.chunks_exact(form.padded()).flat_map(|vector| &vector[part * width..][..width]);
        let points = Vec::from_iter(of_part.copied());
        let seeds = points.chunks_exact(width).step_by((points.len() / width / CHOICES).max(1));
        codewords.iter_mut().zip(seeds.flatten()).for_each(|(value, seed)| *value = *seed);
        for _ in 0..ROUNDS {
            let (searched, mut means) = (Part::new(codewords), Means::new(CHOICES, width));
            cpu::vectorized(
                #[inline(always)]
                || {
                    for point in points.chunks_exact(width) {
                        means.add(searched.nearest(point).into(), point);
                    }
                },
            );
            means.move_centroids(codewords);
        }
        Ok(())
    })?;
    Ok(codewords)
}
