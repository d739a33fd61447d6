//! How large the vectors of one object or query are.

use mvr_data::cpu;
use pulp::{Simd, WithSimd};

/// Smaller vectors count as this large. Then whatever underflows, or is flushed to zero, is far below the error that
/// the bounds allow for in proportion to the lengths.
const FLOOR: f64 = 1.0 / (1u64 << 40) as f64;
/// Longer vectors get no bound, so that the float32 kernel cannot overflow on any that do.
const CEILING: f32 = (1u64 << 40) as f32;
/// Covers the rounding of a sum of `MOST_DIMENSIONS` squares in float32, which is at most 2⁻¹⁰ of it.
const LENGTH_MARGIN: f64 = 1.0 + 1.0 / 1024.0;

/// Upper bounds on some vectors.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extent {
    /// On the magnitude of any value.
    pub(super) largest: f64,
    /// On the length of any vector.
    pub(super) longest: f64,
}

impl Extent {
    /// `None` if there is no vector, or one is not finite or is past the ceiling.
    pub(super) fn of_floats(values: &[f32], dimension: usize) -> Option<Self> {
        if values.is_empty() {
            return None;
        }
        cpu::arch().dispatch(MeasureFloats { values, dimension })
    }

    /// `None` if there is no vector.
    #[inline(always)]
    pub(super) fn of_integers(values: &[i8], dimension: usize) -> Option<Self> {
        let mut most_squares = 0;
        for vector in values.chunks_exact(dimension) {
            let mut squares = 0;
            for &value in vector {
                squares += i32::from(value) * i32::from(value);
            }
            most_squares = most_squares.max(squares);
        }
        (!values.is_empty()).then(|| Self::new(f64::from(i8::MIN).abs(), most_squares.into()))
    }

    /// The extent after each value is multiplied by `scale`. `None` if that is past the ceiling.
    pub(super) fn scaled(self, scale: f64) -> Option<Self> {
        let scaled = Self::new(self.largest * scale, (self.longest * scale).powi(2));
        (scaled.longest <= CEILING.into()).then_some(scaled)
    }

    fn new(largest: f64, most_squares: f64) -> Self {
        Self { largest: largest.max(FLOOR), longest: (most_squares.sqrt() * LENGTH_MARGIN).max(FLOOR) }
    }
}

struct MeasureFloats<'a> {
    values: &'a [f32],
    dimension: usize,
}

impl WithSimd for MeasureFloats<'_> {
    type Output = Option<Extent>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<Extent> {
        let mut largest = simd.splat_f32s(0.0);
        let mut most_squares = 0f32;
        for vector in self.values.chunks_exact(self.dimension) {
            let (registers, rest) = S::as_simd_f32s(vector);
            let mut squares = simd.splat_f32s(0.0);
            let mut largest_here = simd.splat_f32s(0.0);
            for &values in registers {
                squares = simd.mul_add_e_f32s(values, values, squares);
                largest_here = simd.max_f32s(largest_here, simd.abs_f32s(values));
            }
            if !rest.is_empty() {
                let values = simd.partial_load_f32s(rest);
                squares = simd.mul_add_e_f32s(values, values, squares);
                largest_here = simd.max_f32s(largest_here, simd.abs_f32s(values));
            }
            let squares = simd.reduce_sum_f32s(squares);
            if squares.is_nan() || squares > CEILING * CEILING {
                return None;
            }
            most_squares = most_squares.max(squares);
            largest = simd.max_f32s(largest, largest_here);
        }
        Some(Extent::new(simd.reduce_max_f32s(largest).into(), most_squares.into()))
    }
}
