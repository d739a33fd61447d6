//! From objects' vectors to their codes. The encoder keeps the context as the decoder will, so errors do not add up.

use arrow_buffer::MutableBuffer;

use super::codebook::{CHOICES, Codebook};
use super::codewords::Part;
use super::decode::{look_up_codewords, rest_of};
use super::form::{FIRST_PART, Form, WEIGHTS_BYTE};
use crate::cpu;
use crate::encoding::ObjectValues;
use crate::encoding::coarse::{Centring, push_direction, storable_length};
use crate::error::{Error, Result};
use crate::numbers::{dot, is_unit};

/// The weights' byte is a gain's number times this, plus a scale's number.
pub(super) const SCALE_LEVELS: usize = 32;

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
        Self { form, centring: Centring::new(&codebook.coarse), parts }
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
                let centroids = self.centring.subtract(&mut rests, &sizes, &token_ids);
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
