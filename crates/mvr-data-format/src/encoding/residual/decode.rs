//! From an object's codes to its vectors. Search spends its time here, so every loop is one that vectorises.

use arrow_buffer::MutableBuffer;

use super::codebook::{CHOICES, Codebook};
use super::form::{FIRST_PART, Form, WEIGHTS_BYTE};
use crate::cpu;
use crate::error::{Error, Result};

/// The share of the way that the context moves towards each vector's rest.
const CONTEXT_RATE: f32 = 0.25;

/// Each step of decoding is done for this many vectors, since a wide load right after narrow stores would stall.
const VECTORS_AT_ONCE: usize = 32;

/// The values that are worked on side by side. It is the same on every processor, so that the sums are too.
const LANES: usize = 16;

/// One value of a vector's rest: its direction, less the mean and its centroid. The context moves towards it.
#[inline(always)]
pub(super) fn rest_of(context: &mut f32, gain: f32, coded: f32) -> f32 {
    let rest = gain.mul_add(*context, coded);
    *context = CONTEXT_RATE.mul_add(rest - *context, *context);
    rest
}

/// Writes the codewords that a code's parts name.
#[inline(always)]
pub(super) fn look_up_codewords(form: Form, codewords: &[i8], code: &[u8], found: &mut [i8]) {
    #[inline(always)]
    fn of_width<const WIDTH: usize>(codewords: &[i8], choices: &[u8], found: &mut [i8]) {
        let tables = codewords.as_chunks::<WIDTH>().0.as_chunks::<CHOICES>().0;
        for ((found, table), &choice) in found.as_chunks_mut().0.iter_mut().zip(tables).zip(choices) {
            *found = table[usize::from(choice)];
        }
    }
    let choices = &code[FIRST_PART..][..form.parts()];
    match form.part_width() {
        8 => of_width::<8>(codewords, choices, found),
        4 => of_width::<4>(codewords, choices, found),
        _ => of_width::<2>(codewords, choices, found),
    }
}

/// Writes the values of all the vectors of one object.
pub(super) fn decode(form: Form, codebook: &Codebook, codes: &[u8], values: &mut [f32]) -> Result<()> {
    cpu::vectorized(
        #[inline(always)]
        || match (form.dimension, form.bits) {
            // The usual forms get copies of their own, in which the compiler unrolls every loop over a vector.
            (128, 1) => decode_form(Form { dimension: 128, bits: 1, ..form }, codebook, codes, values),
            (128, 2) => decode_form(Form { dimension: 128, bits: 2, ..form }, codebook, codes, values),
            _ => decode_form(form, codebook, codes, values),
        },
    )
}

#[inline(always)]
fn decode_form(form: Form, codebook: &Codebook, codes: &[u8], values: &mut [f32]) -> Result<()> {
    let (dimension, code_bytes) = (form.dimension, form.code_bytes());
    let (mean, step, all_centroids) =
        (&codebook.coarse.mean[..dimension], codebook.coarse.step, &codebook.coarse.centroids[..]);
    let (gains, scales) = (&codebook.gains[..CHOICES], &codebook.scales[..CHOICES]);
    let codewords = &codebook.codewords[..CHOICES * form.padded()];
    // Arrow's buffers are aligned to a cache line.
    let mut room = MutableBuffer::from_len_zeroed(dimension * 4 + VECTORS_AT_ONCE * (dimension + form.padded()));
    let (context, tile) = room.split_at_mut(dimension * 4);
    let context = bytemuck::cast_slice_mut(context);
    let (centroids, words) = bytemuck::cast_slice_mut::<u8, i8>(tile).split_at_mut(VECTORS_AT_ONCE * dimension);
    let (mut squares, mut lengths) = ([[0.0; LANES]; VECTORS_AT_ONCE], [1.0; VECTORS_AT_ONCE]);
    let tiles = codes.chunks(VECTORS_AT_ONCE * code_bytes).zip(values.chunks_mut(VECTORS_AT_ONCE * dimension));
    for (codes, vectors) in tiles {
        let count = (vectors.len() / dimension).min(VECTORS_AT_ONCE);
        // In a loop of their own, many centroids are on their way from memory at once.
        for row in 0..count {
            let code = &codes[row * code_bytes..][..code_bytes];
            let number = usize::from(u16::from_le_bytes([code[0], code[1]]));
            let Some(centroid) = all_centroids.get(number * dimension..(number + 1) * dimension) else {
                return Err(Error::invalid(format!("a code names centroid {number}, which the codebook lacks")));
            };
            centroids[row * dimension..][..dimension].copy_from_slice(centroid);
        }
        for row in 0..count {
            let code = &codes[row * code_bytes..][..code_bytes];
            look_up_codewords(form, codewords, code, &mut words[row * form.padded()..][..form.padded()]);
            if !form.unit {
                lengths[row] = codebook.lengths.length_of([code[code_bytes - 2], code[code_bytes - 1]]);
            }
        }
        for row in 0..count {
            let choice = usize::from(codes[row * code_bytes + WEIGHTS_BYTE]);
            let (centroid, words) = (&centroids[row * dimension..], &words[row * form.padded()..]);
            let vector = &mut vectors[row * dimension..][..dimension];
            let weights = [step, gains[choice], scales[choice]];
            add_terms(mean, &centroid[..dimension], &words[..dimension], weights, context, vector, &mut squares[row]);
        }
        for (vector, factor) in vectors.chunks_exact_mut(dimension).zip(factors(&squares, lengths)?) {
            vector.iter_mut().for_each(|value| *value *= factor);
        }
    }
    Ok(())
}

/// Writes the sum of a vector's terms, and its squares summed in lanes. It moves the context on.
#[inline(always)]
fn add_terms(
    mean: &[f32],
    centroid: &[i8],
    words: &[i8],
    weights: [f32; 3],
    context: &mut [f32],
    vector: &mut [f32],
    all_squares: &mut [f32; LANES],
) {
    #[inline(always)]
    fn value_of([step, gain, scale]: [f32; 3], mean: f32, steps: i8, word: i8, context: &mut f32) -> f32 {
        step.mul_add(f32::from(steps), mean) + rest_of(context, gain, scale * f32::from(word))
    }
    let mut squares = [0.0; LANES];
    let terms =
        mean.as_chunks::<LANES>().0.iter().zip(centroid.as_chunks::<LANES>().0).zip(words.as_chunks::<LANES>().0);
    let outputs = vector.as_chunks_mut::<LANES>().0.iter_mut().zip(context.as_chunks_mut::<LANES>().0);
    for (((&mean, &centroid), &words), (values, context)) in terms.zip(outputs) {
        // Copies, so that the compiler sees that no store changes a later load.
        let (mut sums, mut moved) = ([0.0; LANES], *context);
        for lane in 0..LANES {
            sums[lane] = value_of(weights, mean[lane], centroid[lane], words[lane], &mut moved[lane]);
            squares[lane] = sums[lane].mul_add(sums[lane], squares[lane]);
        }
        (*values, *context) = (sums, moved);
    }
    *all_squares = squares;
    for at in vector.len() / LANES * LANES..vector.len() {
        vector[at] = value_of(weights, mean[at], centroid[at], words[at], &mut context[at]);
        all_squares[0] += vector[at] * vector[at];
    }
}

/// What gives vectors their `lengths`, given their squares. A vector of zeros stays as it is.
#[inline(always)]
fn factors<const COUNT: usize>(in_lanes: &[[f32; LANES]; COUNT], lengths: [f32; COUNT]) -> Result<[f32; COUNT]> {
    let (mut squares, mut factors) = ([0.0; COUNT], [0.0; COUNT]);
    for (sum, lanes) in squares.iter_mut().zip(in_lanes) {
        let mut quarter = [0.0; 4];
        for lane in 0..4 {
            quarter[lane] = (lanes[lane] + lanes[lane + 4]) + (lanes[lane + 8] + lanes[lane + 12]);
        }
        *sum = (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
    }
    let mut are_finite = true;
    for at in 0..COUNT {
        let factor = lengths[at] / squares[at].sqrt();
        factors[at] = if squares[at] > 0.0 { factor } else { 0.0 };
        // Twice the length is finite, so no value overflows, however it is rounded.
        are_finite &= (squares[at] + 2.0 * lengths[at] + factors[at]).is_finite();
    }
    if are_finite { Ok(factors) } else { Err(Error::invalid("a code stands for a vector that is not finite")) }
}
