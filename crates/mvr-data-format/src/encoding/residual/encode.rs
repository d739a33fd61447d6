//! From objects' vectors to their codes. The encoder keeps the context as the decoder will, so errors do not add up.

use arrow_buffer::MutableBuffer;

use super::codebook::{CHOICES, Codebook};
use super::codewords::Part;
use super::decode::{look_up_codewords, rest_of};
use super::form::{FIRST_PART, Form, WEIGHTS_BYTE};
use super::lengths::{push_direction, storable_length};
use crate::clustering::{CentroidIndex, Centroids};
use crate::cpu;
use crate::encoding::ObjectValues;
use crate::error::{Error, Result};
use crate::numbers::{dot, is_unit};

/// The weights' byte is a gain's number times this, plus a scale's number.
pub(super) const SCALE_LEVELS: usize = 32;

/// The position from which a vector has half its context.
const HALF_CONTEXT_POSITION: f32 = 3.0;
/// A short object's mean tells more of its tokens than of its context, so this many vectors of zeros are averaged in.
const PRIOR_VECTORS: f32 = 8.0;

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

/// Finds what is left of directions after their centroids.
#[derive(Debug)]
pub(super) struct Centring(CentroidIndex);

impl Centring {
    pub(super) fn new(codebook: &Codebook) -> Self {
        let values = codebook.centroids.iter().map(|&value| codebook.step * f32::from(value)).collect();
        let (dimension, token_ids) = (codebook.mean.len(), codebook.token_ids.to_vec());
        Self(CentroidIndex::new(Centroids { values, dimension, token_ids }))
    }

    /// Subtracts the mean and a centroid from each direction, and returns the centroids' numbers. `sizes` has each
    /// object's number of values.
    #[inline(always)]
    pub(super) fn subtract(
        &self,
        codebook: &Codebook,
        directions: &mut [f32],
        sizes: &[usize],
        token_ids: &[Option<i64>],
    ) -> Vec<u16> {
        let mut centred = directions.to_vec();
        let mut start = 0;
        for size in sizes {
            remove_context(&mut centred[start..start + size], &codebook.mean);
            start += size;
        }
        let dimension = codebook.mean.len();
        let mut numbers = Vec::new();
        for (nearest, direction) in
            self.0.nearest(&centred, token_ids).into_iter().zip(directions.chunks_exact_mut(dimension))
        {
            let centroid = &codebook.centroids[nearest.centroid as usize * dimension..];
            for ((value, mean), &steps) in direction.iter_mut().zip(&codebook.mean).zip(centroid) {
                *value -= mean + codebook.step * f32::from(steps);
            }
            numbers.push(nearest.centroid as u16);
        }
        numbers
    }
}

/// Writes `rest` less the best of the gains times the context. Returns the least weights' byte with that gain.
#[inline(always)]
pub(super) fn subtract_context(gains: &[f32], rest: &[f32], context: &[f32], left: &mut [f32]) -> usize {
    let (product, square) = (dot(rest, context), dot(context, context));
    let error = |weights: usize| (gains[weights] * square - product).abs();
    let weights = least_of((0..CHOICES).step_by(SCALE_LEVELS), error);
    let gain = gains[weights];
    left.iter_mut().zip(rest).zip(context).for_each(|((left, rest), context)| *left = rest - gain * context);
    weights
}

/// The first of the choices that have the least error.
#[inline(always)]
fn least_of(choices: impl Iterator<Item = usize>, error: impl Fn(usize) -> f32) -> usize {
    let with_errors = choices.map(|choice| (choice, error(choice)));
    with_errors.reduce(|best, next| if next.1 < best.1 { next } else { best }).map_or(0, |(choice, _)| choice)
}

#[derive(Debug)]
pub(super) struct Encoder {
    form: Form,
    centring: Centring,
    parts: Vec<Part>,
}

impl Encoder {
    pub(super) fn new(form: Form, codebook: &Codebook) -> Self {
        let codewords = Vec::from_iter(codebook.codewords.iter().map(|&value| f32::from(value)));
        let parts = codewords.chunks_exact(CHOICES * form.part_width()).map(Part::new).collect();
        Self { form, centring: Centring::new(codebook), parts }
    }

    /// Appends the codes of some objects.
    pub(super) fn encode(
        &self,
        codebook: &Codebook,
        objects: &[ObjectValues<'_>],
        codes: &mut MutableBuffer,
    ) -> Result<()> {
        let (dimension, code_bytes) = (self.form.dimension, self.form.code_bytes());
        let sizes = Vec::from_iter(objects.iter().map(|object| object.values.len()));
        let token_ids = Vec::from_iter(objects.iter().flat_map(|object| object.token_id_of_each(dimension)));
        let (start, values) = (codes.len(), sizes.iter().sum::<usize>());
        codes.extend_zeros(values / dimension * code_bytes);
        let codes = &mut codes[start..];
        cpu::vectorized(
            #[inline(always)]
            || {
                let mut rests = Vec::with_capacity(values);
                let vectors = objects.iter().flat_map(|object| object.values.chunks_exact(dimension));
                for (vector, code) in vectors.zip(codes.chunks_exact_mut(code_bytes)) {
                    let length = storable_length(vector)?;
                    let unlike = || Error::invalid(format!("the codebook is not for a vector of length {length}"));
                    if !self.form.unit {
                        code[code_bytes - 2..].copy_from_slice(&codebook.lengths.bytes_of(length).ok_or_else(unlike)?);
                    } else if !is_unit(length) {
                        return Err(unlike());
                    }
                    push_direction(vector, length, &mut rests);
                }
                let centroids = self.centring.subtract(codebook, &mut rests, &sizes, &token_ids);
                for (code, centroid) in codes.chunks_exact_mut(code_bytes).zip(centroids) {
                    code[..WEIGHTS_BYTE].copy_from_slice(&centroid.to_le_bytes());
                }
                let mut first = 0;
                for size in &sizes {
                    self.encode_rests(
                        codebook,
                        &rests[first..first + size],
                        &mut codes[first / dimension * code_bytes..],
                    );
                    first += size;
                }
                Ok(())
            },
        )
    }

    /// Fills in the weights and the parts of one object's codes.
    #[inline(always)]
    fn encode_rests(&self, codebook: &Codebook, rests: &[f32], codes: &mut [u8]) {
        let form = self.form;
        let mut context = vec![0.0; form.dimension];
        let (mut left, mut words) = (vec![0.0; form.padded()], vec![0; form.padded()]);
        for (rest, code) in rests.chunks_exact(form.dimension).zip(codes.chunks_exact_mut(form.code_bytes())) {
            let first_weights = subtract_context(&codebook.gains, rest, &context, &mut left);
            let left_length = rescale(&mut left, codebook.trained_length);
            let parts = self.parts.iter().zip(left.chunks_exact(form.part_width()));
            for (choice, (part, values)) in code[FIRST_PART..].iter_mut().zip(parts) {
                *choice = part.nearest(values);
            }

            // Codewords are means, and so shorter than what they stand for. Rankings are best if they are scaled to
            // the true length, though the squared error is not least then.
            look_up_codewords(form, &codebook.codewords, code, &mut words);
            let word_length = (words.iter().map(|&value| i32::from(value).pow(2)).sum::<i32>() as f32).sqrt();
            let error = |weights: usize| (codebook.scales[weights] * word_length - left_length).abs();
            let weights = least_of(first_weights..first_weights + SCALE_LEVELS, error);
            code[WEIGHTS_BYTE] = weights as u8;

            let (gain, scale) = (codebook.gains[weights], codebook.scales[weights]);
            for (context, &word) in context.iter_mut().zip(&words) {
                rest_of(context, gain, scale * f32::from(word));
            }
        }
    }
}

/// Scales a vector to a length, unless it is zeros, and returns its earlier length.
#[inline(always)]
pub(super) fn rescale(vector: &mut [f32], length: f32) -> f32 {
    let own_length = dot(vector, vector).sqrt();
    let factor = if own_length > 0.0 { length / own_length } else { 0.0 };
    vector.iter_mut().for_each(|value| *value *= factor);
    own_length
}
