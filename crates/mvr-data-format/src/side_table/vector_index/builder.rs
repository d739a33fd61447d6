//! Gathers the sketches of a table's objects into segments.

use super::{Head, Segment, Sketch};
use crate::encoding::CoarseQuantizer;

/// A search keeps 32 bytes for each object of a segment, and these should fit the second cache.
const SEGMENT_OBJECTS: usize = 1 << 14;
/// A segment also ends at this many entries in its lists, which bounds the memory that building takes.
const SEGMENT_ENTRIES: usize = 1 << 24;

/// The objects of a segment that is not full yet.
#[derive(Debug, Default)]
struct OpenSegment {
    scales: Vec<f32>,
    context_steps: Vec<f32>,
    contexts: Vec<i8>,
    /// A centroid and an object that has a vector there, by object.
    entries: Vec<(u16, u16)>,
}

/// Takes a table's objects in order.
#[derive(Debug)]
pub struct IndexBuilder<'a> {
    coarse: &'a CoarseQuantizer,
    open: OpenSegment,
    /// For each centroid: the number of its vectors, and the sum of their lengths as multiples of their objects'
    /// scales.
    lengths: Vec<(u64, f64)>,
    /// For each centroid, the last object of the open segment that has it.
    last_objects: Vec<Option<u16>>,
}

impl<'a> IndexBuilder<'a> {
    /// A builder for sketches that were made with these centroids.
    pub fn new(coarse: &'a CoarseQuantizer) -> Self {
        let count = coarse.count();
        Self { coarse, open: OpenSegment::default(), lengths: vec![(0, 0.0); count], last_objects: vec![None; count] }
    }

    /// Adds the next object. Returns the segment that it has filled, if it has.
    pub fn add(&mut self, sketch: &Sketch) -> Option<Segment> {
        let object = self.open.scales.len() as u16;
        let scale = sketch.lengths.iter().sum::<f64>() / sketch.lengths.len().max(1) as f64;
        let inverse_scale = if scale > 0.0 { scale.recip() } else { 0.0 };
        for (&centroid, length) in sketch.centroids.iter().zip(&sketch.lengths) {
            let (count, sum) = &mut self.lengths[usize::from(centroid)];
            (*count, *sum) = (*count + 1, *sum + length * inverse_scale);
            if self.last_objects[usize::from(centroid)].replace(object) != Some(object) {
                self.open.entries.push((centroid, object));
            }
        }
        self.open.scales.push(scale as f32);
        self.open.context_steps.push(sketch.context_step);
        self.open.contexts.extend(&sketch.context);
        let is_full = self.open.scales.len() == SEGMENT_OBJECTS || self.open.entries.len() >= SEGMENT_ENTRIES;
        if is_full { self.close_segment() } else { None }
    }

    /// The segment of the objects that are in none yet, if there are any.
    pub fn close_segment(&mut self) -> Option<Segment> {
        let OpenSegment { scales, context_steps, contexts, entries } = std::mem::take(&mut self.open);
        self.last_objects.fill(None);
        // A counting sort, which fills each list from its end.
        let mut starts = vec![0u32; self.coarse.count() + 1];
        entries.iter().for_each(|&(centroid, _)| starts[usize::from(centroid)] += 1);
        (1..starts.len()).for_each(|centroid| starts[centroid] += starts[centroid - 1]);
        let mut objects = vec![0; entries.len()];
        for &(centroid, object) in entries.iter().rev() {
            starts[usize::from(centroid)] -= 1;
            objects[starts[usize::from(centroid)] as usize] = object;
        }
        (!scales.is_empty()).then(|| Segment {
            scales: scales.into(),
            context_steps: context_steps.into(),
            contexts: contexts.into(),
            starts: starts.into(),
            objects: objects.into(),
        })
    }

    /// The head for all the objects that were added, which came from shards of these sizes.
    pub fn head(&self, shard_rows: Vec<u32>) -> Head {
        let lengths = self.lengths.iter().map(|&(count, sum)| (sum / count.max(1) as f64) as f32).collect();
        Head::new(self.coarse.clone(), lengths, shard_rows.into())
    }
}
