//! The fused kernel: query vectors lie across the lanes, an object's values are broadcast, and only the best
//! similarity of each lane leaves the registers.
//!
//! Every similarity is one chain of multiply-adds in the order of the dimensions, whatever its lane or tile. That is
//! why results do not depend on threads, sharding, or the queries that are searched beside it.

use bytemuck::Zeroable;
use pulp::{Simd, WithSimd};

use super::Real;
use super::groups::GROUP_BYTES;
use crate::prefetch::{prefetch, prefetch_some};

/// The registers that one panel of query vectors fills.
const REGISTERS: usize = 2;
/// The vectors in a full tile, on processors with 32 registers. A full tile on the others has half as many.
const LARGEST_TILE: usize = 12;
type Pair<T, S> = [<T as Real>::Lanes<S>; REGISTERS];

/// Gives the number of query vectors in one panel.
pub(super) struct PanelWidth<T>(pub(super) std::marker::PhantomData<T>);

impl<T: Real> WithSimd for PanelWidth<T> {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        size_of::<Pair<T, S>>() / size_of::<T>()
    }
}

/// Finds, for each object and query vector, the largest dot product or the least squared distance.
///
/// The result is NaN if any similarity of the two is not finite.
pub(super) struct BestMatches<'a, T, const DISTANCE: bool> {
    /// By panel, then dimension, then query vector.
    pub(super) panels: &'a [T],
    pub(super) dimension: usize,
    pub(super) objects: &'a [&'a [T]],
    /// Bytes that are asked for meanwhile.
    pub(super) upcoming: &'a [u8],
    /// By object, then query vector.
    pub(super) best: &'a mut [T],
}

impl<T: Real, const DISTANCE: bool> WithSimd for BestMatches<'_, T, DISTANCE> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let panels = bytemuck::cast_slice::<_, Pair<T, S>>(self.panels).chunks_exact(self.dimension);
        let best = bytemuck::cast_slice_mut::<_, Pair<T, S>>(self.best);
        let panel_count = panels.len();
        let worst = T::splat(simd, T::rounded(if DISTANCE { f64::INFINITY } else { f64::NEG_INFINITY }));
        // A long object is taken in pieces of whole tiles, so that only the first panel finds it outside the cache.
        let piece_values = (GROUP_BYTES / size_of::<T>()).next_multiple_of(LARGEST_TILE * self.dimension);
        let longest = self.objects.iter().map(|object| object.len()).max().unwrap_or(0);
        let (mut start, upcoming) = (0, &mut { self.upcoming });
        while start == 0 || start < longest {
            // A panel stays in the L1 cache while the objects, which fit in L2, stream past it.
            for (panel_index, panel) in panels.clone().enumerate() {
                for (object_index, object) in self.objects.iter().enumerate() {
                    let Some(piece) = object.get(start..object.len().min(start + piece_values)) else { continue };
                    let best = &mut best[object_index * panel_count + panel_index];
                    let so_far = match start {
                        0 => Accumulators { best: [worst; REGISTERS], nan_guard: Zeroable::zeroed() },
                        _ => Accumulators::resumed(simd, *best),
                    };
                    // Tiles are as large as the registers allow.
                    *best = match (S::REGISTER_COUNT >= 32, panel_index == 0) {
                        (true, true) => best_of::<T, S, DISTANCE, true, 12, 8, 4>(simd, panel, piece, upcoming, so_far),
                        (true, false) => {
                            best_of::<T, S, DISTANCE, false, 12, 8, 4>(simd, panel, piece, upcoming, so_far)
                        }
                        (false, true) => best_of::<T, S, DISTANCE, true, 6, 4, 2>(simd, panel, piece, upcoming, so_far),
                        (false, false) => {
                            best_of::<T, S, DISTANCE, false, 6, 4, 2>(simd, panel, piece, upcoming, so_far)
                        }
                    };
                }
            }
            start += piece_values;
        }
    }
}

struct Accumulators<T: Real, S: Simd> {
    best: Pair<T, S>,
    /// The sum of each similarity times zero. It turns NaN if one is not finite, which a maximum could hide.
    nan_guard: Pair<T, S>,
}

impl<T: Real, S: Simd> Accumulators<T, S> {
    /// Goes on from the result for an object's earlier vectors.
    #[inline(always)]
    fn resumed(simd: S, best: Pair<T, S>) -> Self {
        Self { best, nan_guard: [T::sub(simd, best[0], best[0]), T::sub(simd, best[1], best[1])] }
    }
}

/// The best similarity of each query vector in the panel with any of the object's vectors.
///
/// Takes the object's vectors in tiles of `LARGE`, and ends with the smallest tile that covers the rest.
#[inline(always)]
fn best_of<
    T: Real,
    S: Simd,
    const DISTANCE: bool,
    const PREFETCH: bool,
    const LARGE: usize,
    const MEDIUM: usize,
    const SMALL: usize,
>(
    simd: S,
    panel: &[Pair<T, S>],
    object: &[T],
    upcoming: &mut &[u8],
    mut accumulators: Accumulators<T, S>,
) -> Pair<T, S> {
    for vectors in object.chunks(LARGE * panel.len()) {
        *upcoming = prefetch_some(upcoming);
        if vectors.len() > MEDIUM * panel.len() {
            tile::<T, S, DISTANCE, PREFETCH, LARGE>(simd, panel, vectors, &mut accumulators);
        } else if vectors.len() > SMALL * panel.len() {
            tile::<T, S, DISTANCE, PREFETCH, MEDIUM>(simd, panel, vectors, &mut accumulators);
        } else {
            tile::<T, S, DISTANCE, PREFETCH, SMALL>(simd, panel, vectors, &mut accumulators);
        }
    }
    let Accumulators { best, nan_guard } = accumulators;
    [T::sub(simd, best[0], nan_guard[0]), T::sub(simd, best[1], nan_guard[1])]
}

/// Compares a panel with up to `ROWS` of an object's vectors, and updates `accumulators`.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "loops over constant ranges are what keeps the sums in registers")]
fn tile<T: Real, S: Simd, const DISTANCE: bool, const PREFETCH: bool, const ROWS: usize>(
    simd: S,
    panel: &[Pair<T, S>],
    vectors: &[T],
    accumulators: &mut Accumulators<T, S>,
) {
    let dimension = panel.len();
    // A short tile repeats its last vector, which cannot change the best.
    let mut rows = [&vectors[..dimension]; ROWS];
    for row in 1..ROWS {
        rows[row] = &vectors[(row * dimension).min(vectors.len() - dimension)..][..dimension];
    }
    let mut sums: [Pair<T, S>; ROWS] = [Zeroable::zeroed(); ROWS];
    for (at, queries) in panel.iter().enumerate() {
        if PREFETCH {
            // A tile reads many rows at once, a pattern that the hardware prefetcher follows too late.
            prefetch::<true>(vectors.as_ptr().wrapping_add(2 * vectors.len() + at * ROWS).cast());
        }
        for row in 0..ROWS {
            let value = T::splat(simd, rows[row][at]);
            for register in 0..REGISTERS {
                sums[row][register] = if DISTANCE {
                    let difference = T::sub(simd, queries[register], value);
                    T::mul_add(simd, difference, difference, sums[row][register])
                } else {
                    T::mul_add(simd, queries[register], value, sums[row][register])
                };
            }
        }
    }
    for row in 0..ROWS {
        for register in 0..REGISTERS {
            let sum = sums[row][register];
            let best = accumulators.best[register];
            accumulators.best[register] = if DISTANCE { T::min(simd, best, sum) } else { T::max(simd, best, sum) };
            accumulators.nan_guard[register] =
                T::mul_add(simd, sum, Zeroable::zeroed(), accumulators.nan_guard[register]);
        }
    }
}
