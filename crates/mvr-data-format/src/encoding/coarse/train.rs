//! Chooses the mean and the centroids for a sample.

use half::slice::HalfFloatSliceExt;

use super::directions::remove_context;
use super::quantizer::{CoarseQuantizer, MOST_CENTROIDS};
use super::rare_tokens::RareTokens;
use super::sample::Sample;
use crate::clustering::{Centroids, Points, find_centroids};
use crate::encoding::TrainingSet;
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
/// better than fewer fine ones. Fine steps are for where room does not matter.
const COARSE_STEPS: f32 = 3.2;
const FINE_STEPS: f32 = 12.0;

/// Whether the centroids' bytes matter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Room {
    /// They are part of a codebook, and should be small beside the table's codes.
    Scarce,
    /// They are part of an index, beside vectors that are far larger.
    Ample,
}

impl CoarseQuantizer {
    /// The centroids for an index of a table, which it reads once. It uses the pool of threads that it runs on, if any.
    pub fn train(objects: &mut dyn TrainingSet) -> Result<Self> {
        Self::of_sample(Sample::draw(objects)?, objects, Room::Ample)
    }

    pub(crate) fn of_sample(mut sample: Sample, objects: &dyn TrainingSet, room: Room) -> Result<Self> {
        let mean = mean_direction(&sample, objects.dimension());
        let (centroids, step) = train_centroids(&mut sample, &mean, room, &|| objects.proceed())?;
        let steps = in_steps(&centroids.values, step);
        Ok(Self { mean: mean.into(), step, centroids: steps.into(), token_ids: centroids.token_ids.into() })
    }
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
fn train_centroids(
    sample: &mut Sample,
    mean: &[f32],
    room: Room,
    proceed: &dyn Fn() -> Result<()>,
) -> Result<(Centroids, f32)> {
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
    let affordable = affordable_centroids(sample.table_vectors);
    let is_whole_table = sample.token_ids.len() == sample.table_vectors;
    let trainable = if is_whole_table { affordable } else { sample.token_ids.len() / SAMPLED_PER_CENTROID };
    let count = affordable.min(trainable).clamp(1, MOST_CENTROIDS);
    // A large table's codebook has room to spare too, since the number of centroids has a limit.
    let has_room = room == Room::Ample || affordable >= 2 * count;

    let rare_tokens = has_room.then(|| RareTokens::of(sample, SAMPLED_PER_CENTROID));
    let count = count.min(MOST_CENTROIDS - rare_tokens.as_ref().map_or(0, RareTokens::numbers_needed));
    let points = Points { values: &sample.directions, dimension: mean.len(), token_ids: &sample.token_ids };
    let mut centroids = find_centroids(points, count, proceed)?;
    if let Some(rare_tokens) = rare_tokens {
        let most = if room == Room::Ample { MOST_CENTROIDS } else { affordable.min(MOST_CENTROIDS) };
        rare_tokens.place(mean, most, &mut centroids);
    }

    let values = &centroids.values;
    let mean_square = values.iter().map(|&value| f64::from(value * value)).sum::<f64>() / values.len() as f64;
    let steps = if has_room { FINE_STEPS } else { COARSE_STEPS };
    let step = finest_step(values).max(mean_square.sqrt() as f32 / steps);
    Ok((centroids, step))
}

/// How many centroids a table of this many vectors can afford.
fn affordable_centroids(vectors: usize) -> usize {
    let share = vectors / VECTORS_PER_CENTROID;
    share.saturating_sub(CENTROIDS_FORGONE).max(FEW_CENTROIDS.min(2 * share)).max(1)
}

/// The least step in which every value fits a byte.
pub(crate) fn finest_step(values: &[f32]) -> f32 {
    const LEAST: f32 = 1e-9;
    (values.iter().fold(0.0, |largest: f32, value| largest.max(value.abs())) / f32::from(i8::MAX)).max(LEAST)
}

/// Each value as the nearest whole number of steps.
pub(crate) fn in_steps(values: &[f32], step: f32) -> Vec<i8> {
    values.iter().map(|value| (value / step).round() as i8).collect()
}
