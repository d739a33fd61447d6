//! Products and lengths, summed in one order on every machine so that they have equal bits there.

use std::ops::{Add, Mul};

/// How far from 1 a length may be and still count as 1. A vector that was normalised in bfloat16 is this close.
const UNIT_TOLERANCE: f64 = 1.0 / 128.0;

/// The dot product. Call it within [`cpu::vectorized`](crate::cpu::vectorized) for wide instructions.
#[inline(always)]
pub fn dot<T: Copy + Default + Add<Output = T> + Mul<Output = T>>(left: &[T], right: &[T]) -> T {
    const LANES: usize = 16;
    let mut sums = [T::default(); LANES];
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] = sums[lane] + left[lane] * right[lane];
        }
    }
    // Otherwise the compiler fits the loop above to the narrow sums below.
    let mut sums = std::hint::black_box(sums);
    let mut width = LANES;
    while width > 1 {
        width /= 2;
        for lane in 0..width {
            sums[lane] = sums[lane] + sums[lane + width];
        }
    }
    left_rest.iter().zip(right_rest).fold(sums[0], |sum, (&left, &right)| sum + left * right)
}

/// A vector's Euclidean length.
#[inline(always)]
pub fn length(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// Whether a length is 1, as far as rounding lets one tell.
pub fn is_unit(length: f64) -> bool {
    (length - 1.0).abs() <= UNIT_TOLERANCE
}
