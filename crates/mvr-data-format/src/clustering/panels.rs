//! The kernel that gives vectors' squared distances to a set of centroids, as |v|² − 2·v·c + |c|².

use arrow_buffer::MutableBuffer;
use bytemuck::Zeroable;
use pulp::{Simd, WithSimd};

use crate::cpu;
use crate::numbers::dot;

/// The registers that one panel of centroids fills.
const REGISTERS: usize = 2;
type Pair<S> = [<S as Simd>::f32s; REGISTERS];

/// A distance whose lowest bits, those of `index_mask`, are replaced by an index. The least key then names the nearest
/// centroid, or the first of several, in a loop that vectorises.
#[inline(always)]
pub(crate) fn sort_key(distance: f32, index: usize, index_mask: i32) -> i32 {
    distance.to_bits() as i32 & !index_mask | index as i32
}

/// Centroids that lie across the lanes of registers.
#[derive(Debug)]
pub(super) struct Panels {
    pub(super) dimension: usize,
    pub(super) count: usize,
    /// For each panel, a row of |c|², and then a row of −2·c for each dimension. It is aligned to a cache line.
    rows: MutableBuffer,
}

/// One vector's distances to all the centroids.
pub(super) struct Distances<'a>(&'a [f32]);

impl Distances<'_> {
    #[inline(always)]
    fn index_mask(&self) -> i32 {
        self.0.len().next_power_of_two() as i32 - 1
    }

    /// The least key that is above `floor`, or `i32::MAX`.
    #[inline(always)]
    fn least_key_above(&self, floor: i32) -> i32 {
        let (index_mask, mut least) = (self.index_mask(), i32::MAX);
        for (&distance, index) in self.0.iter().zip(0u32..) {
            let key = sort_key(distance, index as usize, index_mask);
            least = least.min(if key > floor { key } else { i32::MAX });
        }
        least
    }

    /// Calls `visit` with the position and distance of each of the nearest `count` centroids, the nearest first.
    #[inline(always)]
    pub(super) fn visit_nearest(&self, count: usize, mut visit: impl FnMut(usize, f32)) {
        let mut key = i32::MIN;
        for _ in 0..count.min(self.0.len()) {
            key = self.least_key_above(key);
            let index = ((key & self.index_mask()) as usize).min(self.0.len() - 1);
            visit(index, self.0[index].max(0.0));
        }
    }
}

struct PanelWidth;

impl WithSimd for PanelWidth {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        size_of::<Pair<S>>() / size_of::<f32>()
    }
}

impl Panels {
    pub(super) fn new<'a>(centroids: impl ExactSizeIterator<Item = &'a [f32]>, dimension: usize) -> Self {
        let (count, width) = (centroids.len(), cpu::arch().dispatch(PanelWidth));
        let mut rows = MutableBuffer::from_len_zeroed(count.next_multiple_of(width) * (dimension + 1) * 4);
        let transposed = rows.typed_data_mut::<f32>();
        for (index, centroid) in centroids.enumerate() {
            let lane = transposed[index / width * width * (dimension + 1) + index % width..].iter_mut().step_by(width);
            let values = [dot(centroid, centroid)].into_iter().chain(centroid.iter().map(|value| -2.0 * value));
            lane.zip(values).for_each(|(slot, value)| *slot = value);
        }
        Self { dimension, count, rows }
    }

    /// Calls `visit` with each of `rows`, and with the distances of the vector in that row of `vectors`.
    ///
    /// `visit` should be marked `#[inline(always)]`, so that it gets the wide instructions too.
    pub(super) fn measure(&self, vectors: &[f32], rows: &[u32], visit: impl FnMut(usize, Distances<'_>)) {
        if self.count > 0 {
            cpu::arch().dispatch(Measure { panels: self, vectors, rows, visit });
        }
    }
}

struct Measure<'a, Visit> {
    panels: &'a Panels,
    vectors: &'a [f32],
    rows: &'a [u32],
    visit: Visit,
}

impl<Visit: FnMut(usize, Distances<'_>)> WithSimd for Measure<'_, Visit> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Tiles are as large as the registers allow.
        if S::REGISTER_COUNT >= 32 { self.in_tiles::<S, 8>(simd) } else { self.in_tiles::<S, 6>(simd) }
    }
}

impl<Visit: FnMut(usize, Distances<'_>)> Measure<'_, Visit> {
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "loops over constant ranges are what keeps the sums in registers")]
    fn in_tiles<S: Simd, const ROWS: usize>(mut self, simd: S) {
        let Panels { dimension, count, .. } = *self.panels;
        let panels = bytemuck::cast_slice::<u8, Pair<S>>(&self.panels.rows).chunks_exact(dimension + 1);
        let mut distances: Vec<Pair<S>> = vec![Zeroable::zeroed(); ROWS * panels.len()];
        for rows in self.rows.chunks(ROWS) {
            let mut vectors = [&self.vectors[..dimension]; ROWS];
            let mut squares = [0.0; ROWS];
            for (at, &row) in rows.iter().enumerate() {
                vectors[at] = &self.vectors[row as usize * dimension..][..dimension];
                squares[at] = dot(vectors[at], vectors[at]);
            }
            for (position, panel) in panels.clone().enumerate() {
                let mut sums = [panel[0]; ROWS];
                for (at, centroids) in panel[1..][..dimension].iter().enumerate() {
                    for row in 0..ROWS {
                        let value = simd.splat_f32s(vectors[row][..dimension][at]);
                        for register in 0..REGISTERS {
                            sums[row][register] = simd.mul_add_f32s(centroids[register], value, sums[row][register]);
                        }
                    }
                }
                for row in 0..ROWS {
                    for register in 0..REGISTERS {
                        distances[row * panels.len() + position][register] =
                            simd.add_f32s(sums[row][register], simd.splat_f32s(squares[row]));
                    }
                }
            }
            for (&row, distances) in rows.iter().zip(distances.chunks_exact(panels.len())) {
                (self.visit)(row as usize, Distances(&bytemuck::cast_slice(distances)[..count]));
            }
        }
    }
}
