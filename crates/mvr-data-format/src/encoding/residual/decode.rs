//! From an object's codes to its vectors. Search spends its time here, so every loop is one that vectorises.

use arrow_buffer::MutableBuffer;

use super::codebook::{CHOICES, Codebook};
use super::form::{FIRST_PART, Form, WEIGHTS_BYTE};
use crate::cpu;
use crate::error::{Error, Result};
use crate::numbers::dot;

/// The share of the way that the context moves towards each vector's rest.
const CONTEXT_RATE: f32 = 0.25;

/// The codewords of this many vectors are looked up first, since a wide load right after narrow stores would stall.
const VECTORS_AT_ONCE: usize = 32;

/// One value of a vector's rest. It moves that value of the context on.
#[inline(always)]
pub(super) fn rest_of(context: &mut f32, gain: f32, coded: f32) -> f32 {
    let rest = gain.mul_add(*context, coded);
    *context = CONTEXT_RATE.mul_add(rest - *context, *context);
    rest
}

/// Writes the codewords that each code's parts name, vector after vector.
#[inline(always)]
pub(super) fn look_up_codewords(form: Form, codewords: &[i8], codes: &[u8], found: &mut [i8]) {
    #[inline(always)]
    fn of_width<const WIDTH: usize>(form: Form, codewords: &[i8], codes: &[u8], found: &mut [i8]) {
        let tables = codewords.as_chunks::<WIDTH>().0.as_chunks::<CHOICES>().0;
        for (code, found) in codes.chunks_exact(form.code_bytes()).zip(found.chunks_exact_mut(form.padded())) {
            for ((found, table), &choice) in found.as_chunks_mut().0.iter_mut().zip(tables).zip(&code[FIRST_PART..]) {
                *found = table[usize::from(choice)];
            }
        }
    }
    match form.part_width() {
        8 => of_width::<8>(form, codewords, codes, found),
        4 => of_width::<4>(form, codewords, codes, found),
        _ => of_width::<2>(form, codewords, codes, found),
    }
}

/// Appends the values of all the vectors of one object.
pub(super) fn decode(form: Form, codebook: &Codebook, codes: &[u8], values: &mut Vec<f32>) -> Result<()> {
    let start = values.len();
    values.resize(start + codes.len() / form.code_bytes() * form.dimension, 0.0);
    // Arrow's buffers are aligned to a cache line.
    let mut context = MutableBuffer::from_len_zeroed(form.dimension * size_of::<f32>());
    let context = context.typed_data_mut();
    let mut words = vec![0; VECTORS_AT_ONCE * form.padded()];
    let vectors = values[start..].chunks_mut(VECTORS_AT_ONCE * form.dimension);
    cpu::vectorized(
        #[inline(always)]
        || {
            for (codes, vectors) in codes.chunks(VECTORS_AT_ONCE * form.code_bytes()).zip(vectors) {
                look_up_codewords(form, &codebook.codewords, codes, &mut words);
                let codes = codes.chunks_exact(form.code_bytes());
                let (mut squares, mut lengths) = ([1.0; VECTORS_AT_ONCE], [1.0; VECTORS_AT_ONCE]);
                let each = vectors.chunks_exact_mut(form.dimension).zip(words.chunks_exact(form.padded()));
                for (at, (code, (vector, words))) in codes.zip(each).enumerate() {
                    let weights = usize::from(code[WEIGHTS_BYTE]);
                    let weights = [codebook.step, codebook.gains[weights], codebook.scales[weights]];
                    add_terms(&codebook.mean, centroid_in(codebook, code)?, words, weights, context, vector);
                    (squares[at], lengths[at]) = (dot(vector, vector), form.length_in(code));
                }
                for (vector, factor) in vectors.chunks_exact_mut(form.dimension).zip(factors(squares, lengths)?) {
                    vector.iter_mut().for_each(|value| *value *= factor);
                }
            }
            Ok(())
        },
    )
}

#[inline(always)]
fn centroid_in<'a>(codebook: &'a Codebook, code: &[u8]) -> Result<&'a [i8]> {
    let (dimension, number) = (codebook.mean.len(), usize::from(u16::from_le_bytes([code[0], code[1]])));
    let centroid = codebook.centroids.get(number * dimension..(number + 1) * dimension);
    centroid.ok_or_else(|| Error::invalid(format!("a code names centroid {number}, which the codebook lacks")))
}

/// Writes the sum of a vector's terms, and moves the context on.
#[inline(always)]
fn add_terms(mean: &[f32], centroid: &[i8], words: &[i8], weights: [f32; 3], context: &mut [f32], vector: &mut [f32]) {
    let [step, gain, scale] = weights;
    let terms = mean.iter().zip(centroid).zip(words);
    for ((value, context), ((&mean, &steps), &word)) in vector.iter_mut().zip(context).zip(terms) {
        *value = step.mul_add(f32::from(steps), mean) + rest_of(context, gain, scale * f32::from(word));
    }
}

/// What gives vectors their `lengths`, given their sums of `squares`. A vector of zeros stays as it is.
#[inline(always)]
fn factors<const COUNT: usize>(squares: [f32; COUNT], lengths: [f32; COUNT]) -> Result<[f32; COUNT]> {
    let mut factors = [0.0; COUNT];
    let mut are_finite = true;
    for at in 0..COUNT {
        let factor = lengths[at] / squares[at].sqrt();
        factors[at] = if squares[at] > 0.0 { factor } else { 0.0 };
        // Twice the length is finite, so no value overflows, however it is rounded.
        are_finite &= (squares[at] + 2.0 * lengths[at] + factors[at]).is_finite();
    }
    if are_finite { Ok(factors) } else { Err(Error::invalid("a code stands for a vector that is not finite")) }
}
