//! Chooses a codebook: the centroids, and then codewords and scales for what those leave.

use super::codebook::{CHOICES, Codebook};
use super::codewords::train_codewords;
use super::decode::rest_of;
use super::encode::{SCALE_LEVELS, rescale, subtract_context};
use super::form::Form;
use super::lengths::Lengths;
use crate::cpu;
use crate::encoding::coarse::{Centring, Room, Sample, finest_step, in_steps};
use crate::encoding::{CoarseQuantizer, Parameters, TrainingSet};
use crate::error::Result;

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
    let sample = Sample::draw(objects)?;
    let form = Form { unit: sample.are_unit, ..chosen };

    // Taken first, since finding the centroids changes the sample.
    let FewRuns { directions: mut rests, sizes, token_ids } = FewRuns::of(&sample);
    let lengths = Lengths::covering(sample.shortest, sample.longest);
    let gains = GAINS.iter().flat_map(|&gain| [gain; SCALE_LEVELS]).collect();
    let mut codebook = Codebook {
        coarse: CoarseQuantizer::of_sample(sample, objects, Room::Scarce)?,
        codewords: Vec::new().into(),
        trained_length: 0.0,
        gains,
        scales: Vec::new().into(),
        lengths,
    };
    Centring::new(&codebook.coarse).subtract(&mut rests, &sizes, &token_ids);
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
