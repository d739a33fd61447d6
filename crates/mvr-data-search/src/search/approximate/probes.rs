//! The centroids whose lists a query reads, with its similarities to them as bytes.

use mvr_data::cpu;
use mvr_data::format::side_table::vector_index::Head;
use mvr_data::numbers::dot;

use crate::filter::{Kernel, LANES, Products};

/// About how many centroids each query vector probes.
const PROBES: usize = 512;
/// The similarity that so many reach is found from one centroid in this many.
const SAMPLE_STRIDE: usize = 8;
/// Only the best of each of this many groups of sampled centroids is looked at.
const SAMPLE_GROUPS: usize = 256;
/// The centroids whose products fit the first cache.
const CENTROIDS_AT_ONCE: usize = 96;
/// The byte for a similarity of 0, and the steps from there to the greatest.
const ZERO: f32 = 128.0;
const STEPS: f32 = 127.0;

/// A byte for each query vector.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(align(32))]
pub(super) struct Lanes(pub(super) [u8; LANES]);

impl Lanes {
    #[inline(always)]
    pub(super) fn combine(mut self, other: Self, operation: impl Fn(u8, u8) -> u8) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own = operation(*own, other));
        self
    }

    #[inline(always)]
    pub(super) fn sum(self) -> u32 {
        self.0.iter().map(|&lane| u32::from(lane)).sum()
    }
}

/// The centroids that are near any of up to [`LANES`] query vectors.
///
/// Each vector has a *floor*: the similarity that its farthest probed centroid has. The floor stands in for the
/// vector's best match in an object that has none of those centroids.
pub(super) struct Probes {
    /// Each centroid's number, and by how many steps its similarities are above the floors.
    pub(super) centroids: Vec<(usize, Lanes)>,
    /// The sum of the floors, in steps.
    pub(super) floors: f32,
    /// The value of one step.
    pub(super) step: f32,
}

impl Probes {
    /// `values` are those of query vectors that are no longer than 1. `with_lengths` is false for a cosine.
    pub(super) fn new(head: &Head, kernel: Option<&'static Kernel>, values: &[f64], with_lengths: bool) -> Self {
        let mut similarities = Similarities::new(head, kernel, values, with_lengths);
        let mut best_of_groups = [Lanes::default(); SAMPLE_GROUPS];
        similarities.visit(
            SAMPLE_STRIDE,
            #[inline(always)]
            |centroid, lanes| {
                let best = &mut best_of_groups[centroid / SAMPLE_STRIDE % SAMPLE_GROUPS];
                *best = best.combine(lanes, u8::max);
            },
        );
        let used = values.len() / head.coarse.dimension();
        // No similarity exceeds the floor of an unused lane.
        let mut floors = Lanes([u8::MAX; LANES]);
        for (lane, floor) in floors.0[..used].iter_mut().enumerate() {
            *floor =
                *best_of_groups.map(|best| best.0[lane]).select_nth_unstable(SAMPLE_GROUPS - PROBES / SAMPLE_STRIDE).1;
        }

        let mut centroids = Vec::new();
        similarities.visit(
            1,
            #[inline(always)]
            |centroid, lanes| {
                let above_floors = lanes.combine(floors, u8::saturating_sub);
                if above_floors != Lanes::default() {
                    centroids.push((centroid, above_floors));
                }
            },
        );
        let floors = floors.0[..used].iter().map(|&floor| f32::from(floor) - ZERO).sum();
        Self { centroids, floors, step: similarities.step }
    }
}

/// Turns a query's integer products with the centroids into bytes.
struct Similarities<'a> {
    head: &'a Head,
    with_lengths: bool,
    products: Products,
    /// The value of 1 in a byte.
    step: f32,
    /// In such steps: the value of 1 in a product, and each vector's product with the mean.
    product_steps: f32,
    mean_steps: [f32; LANES],
}

impl<'a> Similarities<'a> {
    fn new(head: &'a Head, kernel: Option<&'static Kernel>, values: &[f64], with_lengths: bool) -> Self {
        let coarse = &head.coarse;
        let products = Products::new(kernel, values, coarse.dimension(), head.longest_centroid);
        let step = if with_lengths && head.greatest_length > 0.0 { head.greatest_length } else { 1.0 } / STEPS;
        let mean = Vec::from_iter(coarse.mean.iter().map(|&value| f64::from(value)));
        let mut mean_steps = [0.0; LANES];
        for (steps, vector) in mean_steps.iter_mut().zip(values.chunks_exact(mean.len())) {
            *steps = dot(vector, &mean) as f32 / step;
        }
        Self {
            head,
            with_lengths,
            product_steps: products.step as f32 * coarse.step / step,
            products,
            step,
            mean_steps,
        }
    }

    /// Calls `visit`, which should be marked `#[inline(always)]`, with one centroid in `stride` and its similarities.
    fn visit(&mut self, stride: usize, mut visit: impl FnMut(usize, Lanes)) {
        // Adding this leaves a float's nearest integer in its lowest bits, which is quicker than a conversion.
        const ROUNDER: f32 = (3 << 22) as f32;
        let (coarse, lengths) = (&self.head.coarse, &self.head.lengths[..]);
        let mut room = [[0; LANES]; CENTROIDS_AT_ONCE];
        for first in (0..coarse.count()).step_by(stride * CENTROIDS_AT_ONCE) {
            let numbers = (first..coarse.count()).step_by(stride).take(CENTROIDS_AT_ONCE);
            let products = &mut room[..numbers.len()];
            let centroids = coarse.centroids[first * coarse.dimension()..].chunks(stride * coarse.dimension());
            self.products.fill(centroids.map(|values| &values[..coarse.dimension()]), products);
            let (with_lengths, product_steps, mean_steps) = (self.with_lengths, self.product_steps, self.mean_steps);
            cpu::vectorized(
                #[inline(always)]
                || {
                    for (centroid, products) in numbers.zip(products) {
                        let length = if with_lengths { lengths[centroid] } else { 1.0 };
                        let mut lanes = Lanes::default();
                        for ((byte, &product), mean) in lanes.0.iter_mut().zip(&*products).zip(mean_steps) {
                            let steps = (product as f32 * product_steps + mean) * length + ZERO;
                            *byte = (steps.clamp(0.0, 255.0) + ROUNDER).to_bits() as u8;
                        }
                        visit(centroid, lanes);
                    }
                },
            );
        }
    }
}
