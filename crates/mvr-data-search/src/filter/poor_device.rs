//! As poor a device as the bounds allow: it flushes subnormal halves, and rounds each sum down.

use half::f16;
use mvr_data::Result;

use super::{Device, DeviceLibrary, DevicePair, DeviceScorer, HalfQueries};

pub(crate) struct PoorDevice {
    /// Added to every score. A sound device adds nothing.
    pub(crate) bias: f32,
}

impl PoorDevice {
    pub(crate) const SOUND: Device<'static> = Device { name: "test", library: &Self { bias: 0.0 } };
}

impl DeviceLibrary for PoorDevice {
    fn check(&self, _: &str, _: usize) -> Result<Option<String>> {
        Ok(Some("it is a model of one".into()))
    }

    fn scorer(&self, _: &str, queries: HalfQueries) -> Result<Box<dyn DeviceScorer + '_>> {
        Ok(Box::new(Scorer { bias: self.bias, queries, room: Vec::new(), started: None }))
    }
}

struct Scorer {
    bias: f32,
    queries: HalfQueries,
    room: Vec<f16>,
    /// The values and the scale of each object that is being scored.
    started: Option<Vec<(Vec<f32>, f32)>>,
}

fn flushed(value: f16) -> f32 {
    if value.is_normal() { value.to_f32() } else { 0.0 }
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    flushed(f16::from_f32(left.iter().zip(right).fold(0.0, |sum: f32, (a, b)| (sum + a * b).next_down())))
}

impl Scorer {
    fn split(&self, values: &[f16], lengths: &[i64]) -> Vec<Vec<f32>> {
        let mut values = values.iter().map(|&value| flushed(value));
        lengths.iter().map(|&rows| values.by_ref().take(rows as usize * self.queries.dimension).collect()).collect()
    }

    fn maxsim(&self, query: &[f32], object: &[f32]) -> f32 {
        let dimension = self.queries.dimension;
        let best = |vector| object.chunks(dimension).map(|other| dot(vector, other)).fold(f32::MIN, f32::max);
        query.chunks(dimension).map(best).sum::<f32>() + self.bias
    }
}

impl DeviceScorer for Scorer {
    fn room(&mut self, vectors: usize) -> Result<&mut [f16]> {
        self.room = vec![f16::NAN; vectors * self.queries.dimension];
        Ok(&mut self.room)
    }

    fn start(&mut self, lengths: Vec<i64>, scales: Vec<f32>) -> Result<()> {
        assert!(self.started.is_none() && lengths.iter().rev().is_sorted());
        self.started = Some(self.split(&self.room, &lengths).into_iter().zip(scales).collect());
        Ok(())
    }

    fn finish(&mut self, floors: Vec<f32>, depth: usize) -> Result<Vec<DevicePair>> {
        let objects = self.started.take().unwrap();
        let mut pairs = Vec::new();
        for (query, values) in self.split(&self.queries.values, &self.queries.lengths).iter().enumerate() {
            let scores: Vec<_> = objects.iter().map(|(object, _)| self.maxsim(values, object)).collect();
            let bound =
                |object: usize, sign: f32| (scores[object] + sign * self.queries.errors[query]) * objects[object].1;
            let mut lower_bounds: Vec<_> = (0..objects.len()).map(|object| bound(object, -1.0)).collect();
            lower_bounds.sort_by(|left, right| right.total_cmp(left));
            let floor = floors[query].max(lower_bounds[depth - 1]);
            let kept = (0..objects.len()).filter(|&object| bound(object, 1.0) >= floor || scores[object].is_nan());
            pairs.extend(kept.map(|object| DevicePair { object, query, score: scores[object] }));
        }
        Ok(pairs)
    }
}
