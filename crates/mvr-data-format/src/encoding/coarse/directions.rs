//! From vectors to what is clustered: their directions, without their objects' context.

use std::ops::RangeInclusive;

use crate::error::{Error, Result};
use crate::numbers::length;

/// Lengths whose decoded values are ordinary numbers in float32.
pub(crate) const STORABLE: RangeInclusive<f64> = 1e-30..=1e30;

/// The position from which a vector has half its context.
const HALF_CONTEXT_POSITION: f32 = 3.0;
/// A short object's mean tells more of its tokens than of its context, so this many vectors of zeros are averaged in.
const PRIOR_VECTORS: f32 = 8.0;

/// A vector's length, if float32 can hold its values.
#[inline(always)]
pub(crate) fn storable_length(vector: &[f64]) -> Result<f64> {
    let length = length(vector);
    if STORABLE.contains(&length) || vector.iter().all(|&value| value == 0.0) {
        return Ok(length);
    }
    Err(Error::invalid(if vector.iter().all(|value| value.is_finite()) {
        format!(
            "it has a vector whose length is outside {:e} to {:e}; scale the vectors first",
            STORABLE.start(),
            STORABLE.end()
        )
    } else {
        "it holds NaN or an infinity".into()
    }))
}

/// Appends a vector's direction, given its length. That of zeros is zeros.
#[inline(always)]
pub(crate) fn push_direction(vector: &[f64], length: f64, directions: &mut Vec<f32>) {
    let factor = if length > 0.0 { length.recip() } else { 0.0 };
    directions.extend(vector.iter().map(|value| (value * factor) as f32));
}

/// Turns one object's directions into what their centroids should stand for: less the mean of all directions, and less
/// most of what the object's own mean adds to that, since the context will supply it. The first vectors have little
/// context yet, so they keep more.
#[inline(always)]
pub(super) fn remove_context(directions: &mut [f32], mean: &[f32]) {
    let mut own_mean = vec![0.0; mean.len()];
    let count = (directions.len() / mean.len()) as f32;
    for direction in directions.chunks_exact_mut(mean.len()) {
        for ((value, mean), own_mean) in direction.iter_mut().zip(mean).zip(&mut own_mean) {
            *value -= mean;
            *own_mean += *value;
        }
    }
    for (position, direction) in directions.chunks_exact_mut(mean.len()).enumerate() {
        let share = position as f32 / (position as f32 + HALF_CONTEXT_POSITION) / (count + PRIOR_VECTORS);
        direction.iter_mut().zip(&own_mean).for_each(|(value, own_mean)| *value -= share * own_mean);
    }
}
