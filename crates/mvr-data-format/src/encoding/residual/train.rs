//! Chooses a codebook: the mean, then the centroids, and then codewords and scales for what those leave.

use half::slice::HalfFloatSliceExt;

use super::codebook::{CHOICES, Codebook, MOST_CENTROIDS};
use super::codewords::train_codewords;
use super::decode::rest_of;
use super::encode::{Centring, SCALE_LEVELS, remove_context, rescale, subtract_context};
use super::form::Form;
use super::lengths::Lengths;
use super::sample::Sample;
use crate::clustering::{Centroids, Points, find_centroids};
use crate::cpu;
use crate::encoding::{Parameters, TrainingSet};
use crate::error::Result;

/// Compressed, a centroid takes half a byte for each value. So at 128 dimensions, the codebook takes about 2 bytes for
/// each vector.
const VECTORS_PER_CENTROID: usize = 32;
/// The rest of the codebook takes the room of this many centroids.
const CENTROIDS_FORGONE: usize = 512;
/// A small table gets up to this many all the same, since they are a small part of its codebook.
const FEW_CENTROIDS: usize = 256;
/// Fewer would make the centroids fit the sample and not the table.
const SAMPLED_PER_CENTROID: usize = 12;
/// The steps in the centroids' root mean square. The codes make up for the rounding, so many coarse centroids serve
/// better than fewer fine ones. Where their number has reached its limit, room no longer matters.
const COARSE_STEPS: f32 = 3.2;
const FINE_STEPS: f32 = 12.0;

/// The codewords are trained on about this many values: 65,536 vectors of 128.
const CODEWORD_SAMPLE_VALUES: usize = 1 << 23;

/// The context is small at an object's start, and needs the large gains there.
const GAINS: [f32; CHOICES / SCALE_LEVELS] = [0.0, 0.45, 0.7, 0.9, 1.1, 1.4, 2.1, 3.3];
/// More than can be left of any direction, whether the sample has one like it or not.
const LONGEST_LEFT: f32 = 2.5;

/// The part of the sample that the codewords are trained on.
struct FewRuns {
    directions: Vec<f32>,
    /// Each run's number of values.
    sizes: Vec<usize>,
    token_ids: Vec<Option<i64>>,
}

impl FewRuns {
    fn of(sample: &Sample) -> Self {
        let stride = sample.directions.len().div_ceil(CODEWORD_SAMPLE_VALUES).max(1);
        let runs = Vec::from_iter(sample.run_ranges().into_iter().step_by(stride));
        let values = runs.iter().flat_map(|rows| &sample.directions[sample.values_of(rows)]);
        Self {
            directions: values.map(|value| value.to_f32()).collect(),
            sizes: runs.iter().map(|rows| sample.values_of(rows).len()).collect(),
            token_ids: runs.iter().flat_map(|rows| &sample.token_ids[rows.clone()]).copied().collect(),
        }
    }
}

/// The form that suits a table's lengths, and the table's codebook.
pub(super) fn train(objects: &mut dyn TrainingSet, chosen: &Parameters) -> Result<(Form, Codebook)> {
    let chosen = Form::chosen(objects.dimension(), chosen)?;
    let mut sample = Sample::draw(objects)?;
    let form = Form { unit: sample.are_unit, ..chosen };

    // Taken first, since finding the centroids changes the sample.
    let FewRuns { directions: mut rests, sizes, token_ids } = FewRuns::of(&sample);
    let mean = mean_direction(&sample, form.dimension);
    let (centroids, step) = train_centroids(&mut sample, &mean, &|| objects.proceed())?;
    let lengths = Lengths::covering(sample.shortest, sample.longest);
    drop(sample);
    let gains = GAINS.iter().flat_map(|&gain| [gain; SCALE_LEVELS]).collect();
    let mut codebook = Codebook {
        mean: mean.into(),
        step,
        centroids: in_steps(&centroids.values, step).into(),
        token_ids: centroids.token_ids.into(),
        codewords: Vec::new().into(),
        trained_length: 0.0,
        gains,
        scales: Vec::new().into(),
        lengths,
    };
    Centring::new(&codebook).subtract(&codebook, &mut rests, &sizes, &token_ids);
    objects.proceed()?;

    let (directions, left_lengths) = cpu::vectorized(
        #[inline(always)]
        || left_after_context(form, &codebook.gains, &rests, &sizes),
    );
    let codewords = train_codewords(form, &directions)?;
    let codeword_step = finest_step(&codewords);
    codebook.codewords = in_steps(&codewords, codeword_step).into();
    codebook.trained_length = codeword_step.recip();
    codebook.scales = length_levels(left_lengths).map(|length| length * codeword_step).repeat(GAINS.len()).into();
    Ok((form, codebook))
}

fn mean_direction(sample: &Sample, dimension: usize) -> Vec<f32> {
    let (mut sums, mut vector) = (vec![0.0; dimension], vec![0.0; dimension]);
    for direction in sample.directions.chunks_exact(dimension) {
        direction.convert_to_f32_slice(&mut vector);
        sums.iter_mut().zip(&vector).for_each(|(sum, &value)| *sum += f64::from(value));
    }
    sums.into_iter().map(|sum| (sum / sample.token_ids.len().max(1) as f64) as f32).collect()
}

/// The centroids, and the step to round them to. The sample is left without its context.
fn train_centroids(sample: &mut Sample, mean: &[f32], proceed: &dyn Fn() -> Result<()>) -> Result<(Centroids, f32)> {
    if sample.directions.is_empty() {
        return Ok((Centroids { values: vec![0.0; mean.len()], dimension: mean.len(), token_ids: Vec::new() }, 1.0));
    }
    let mut run = Vec::new();
    for rows in sample.run_ranges() {
        let range = sample.values_of(&rows);
        run.resize(range.len(), 0.0);
        sample.directions[range.clone()].convert_to_f32_slice(&mut run);
        remove_context(&mut run, mean);
        sample.directions[range].convert_from_f32_slice(&run);
    }
    let room = room_for_centroids(sample.table_vectors);
    let is_whole_table = sample.token_ids.len() == sample.table_vectors;
    let trainable = if is_whole_table { room } else { sample.token_ids.len() / SAMPLED_PER_CENTROID };
    let count = room.min(trainable).clamp(1, MOST_CENTROIDS);
    let points = Points { values: &sample.directions, dimension: mean.len(), token_ids: &sample.token_ids };
    let centroids = find_centroids(points, count, proceed)?;

    let values = &centroids.values;
    let mean_square = values.iter().map(|&value| f64::from(value * value)).sum::<f64>() / values.len() as f64;
    let steps = if room >= 2 * count { FINE_STEPS } else { COARSE_STEPS };
    let step = finest_step(values).max(mean_square.sqrt() as f32 / steps);
    Ok((centroids, step))
}

/// How many centroids a table of this many vectors can afford.
fn room_for_centroids(vectors: usize) -> usize {
    let share = vectors / VECTORS_PER_CENTROID;
    share.saturating_sub(CENTROIDS_FORGONE).max(FEW_CENTROIDS.min(2 * share)).max(1)
}

/// The least step in which every value fits a byte.
fn finest_step(values: &[f32]) -> f32 {
    const LEAST: f32 = 1e-9;
    (values.iter().fold(0.0, |largest: f32, value| largest.max(value.abs())) / f32::from(i8::MAX)).max(LEAST)
}

fn in_steps(values: &[f32], step: f32) -> Vec<i8> {
    values.iter().map(|value| (value / step).round() as i8).collect()
}

/// What the context leaves of each rest, as a direction that is padded to whole parts, and as a length.
#[inline(always)]
fn left_after_context(form: Form, gains: &[f32], mut rests: &[f32], sizes: &[usize]) -> (Vec<f32>, Vec<f32>) {
    let (mut directions, mut lengths) = (Vec::new(), Vec::new());
    let mut left = vec![0.0; form.padded()];
    for run in sizes.iter().filter_map(|&size| rests.split_off(..size)) {
        let mut context = vec![0.0; form.dimension];
        for rest in run.chunks_exact(form.dimension) {
            subtract_context(gains, rest, &context, &mut left);
            for (context, &rest) in context.iter_mut().zip(rest) {
                rest_of(context, 0.0, rest);
            }
            lengths.push(rescale(&mut left, 1.0));
            directions.extend(&left);
        }
    }
    (directions, lengths)
}

/// Zero, and then lengths in equal ratios from below nearly all of `lengths` up to the longest that there can be.
fn length_levels(mut lengths: Vec<f32>) -> [f32; SCALE_LEVELS] {
    lengths.sort_unstable_by(f32::total_cmp);
    let shortest = lengths.get(lengths.len() / 100).map_or(0.0, |length| 0.7 * length).clamp(1e-3, 0.1);
    // Square roots are exact on every machine, and powers are not.
    let ratio = (0..SCALE_LEVELS.ilog2()).fold(LONGEST_LEFT / shortest, |ratio, _| ratio.sqrt());
    let mut levels = [0.0; SCALE_LEVELS];
    let mut length = LONGEST_LEFT;
    for level in levels[1..].iter_mut().rev() {
        *level = length;
        length /= ratio;
    }
    levels
}
