//! The two precisions that scores are computed in.

use bytemuck::Pod;
use mvr_data::arrow_buffer::ArrowNativeType;
use mvr_data::numbers::{Dtype, widen};
use mvr_data::{Element, Matrix};
use pulp::Simd;

use super::halves::extend_from_halves;

/// float32 or float64, with its SIMD operations.
pub(crate) trait Real: Element + ArrowNativeType + Into<f64> {
    /// One SIMD register of values.
    type Lanes<S: Simd>: Pod;

    /// The nearest value of this precision.
    fn rounded(value: f64) -> Self;
    /// Appends the values of `matrix`.
    fn extend(out: &mut Vec<Self>, matrix: Matrix<'_>);
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Lanes<S>;
    fn mul_add<S: Simd>(simd: S, a: Self::Lanes<S>, b: Self::Lanes<S>, c: Self::Lanes<S>) -> Self::Lanes<S>;
    fn sub<S: Simd>(simd: S, a: Self::Lanes<S>, b: Self::Lanes<S>) -> Self::Lanes<S>;
    fn max<S: Simd>(simd: S, a: Self::Lanes<S>, b: Self::Lanes<S>) -> Self::Lanes<S>;
    fn min<S: Simd>(simd: S, a: Self::Lanes<S>, b: Self::Lanes<S>) -> Self::Lanes<S>;
}

macro_rules! operations {
    ($lanes:ident, $splat:ident, $mul_add:ident, $($name:ident $method:ident),*) => {
        type Lanes<S: Simd> = S::$lanes;

        #[inline(always)]
        fn splat<S: Simd>(simd: S, value: Self) -> S::$lanes {
            simd.$splat(value)
        }

        #[inline(always)]
        fn mul_add<S: Simd>(simd: S, a: S::$lanes, b: S::$lanes, c: S::$lanes) -> S::$lanes {
            simd.$mul_add(a, b, c)
        }

        $(#[inline(always)]
        fn $name<S: Simd>(simd: S, a: S::$lanes, b: S::$lanes) -> S::$lanes {
            simd.$method(a, b)
        })*
    };
}

impl Real for f32 {
    operations!(f32s, splat_f32s, mul_add_e_f32s, sub sub_f32s, max max_f32s, min min_f32s);

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn extend(out: &mut Vec<Self>, matrix: Matrix<'_>) {
        let bytes = matrix.bytes();
        match (matrix.dtype(), bytemuck::try_cast_slice::<_, half::f16>(bytes)) {
            (Dtype::F16, Ok(halves)) => extend_from_halves(out, halves),
            (Dtype::F32, _) => out.extend(bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value))),
            (Dtype::I8, _) => out.extend(bytes.iter().map(|&byte| f32::from(byte as i8))),
            (Dtype::U8, _) => out.extend(bytes.iter().map(|&byte| f32::from(byte))),
            (dtype, _) => {
                let mut wide = Vec::new();
                widen(bytes, dtype, &mut wide);
                out.extend(wide.into_iter().map(Self::rounded));
            }
        }
    }
}

impl Real for f64 {
    operations!(f64s, splat_f64s, mul_add_e_f64s, sub sub_f64s, max max_f64s, min min_f64s);

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }

    fn extend(out: &mut Vec<Self>, matrix: Matrix<'_>) {
        widen(matrix.bytes(), matrix.dtype(), out);
    }
}

/// Scales a vector to length 1. A zero vector stays as it is.
#[inline(always)]
pub(super) fn normalise<T: Real>(vector: &mut [T]) {
    let mut squares = sum_of_squares(vector);
    if !squares.is_normal() {
        // Squares of float64 values can overflow or underflow.
        let largest = vector.iter().fold(0.0, |largest: f64, &value| largest.max(value.into().abs()));
        if largest == 0.0 {
            return;
        }
        for value in vector.iter_mut() {
            *value = T::rounded((*value).into() / largest);
        }
        squares = sum_of_squares(vector);
    }
    let scale = squares.sqrt().recip();
    for value in vector {
        *value = T::rounded((*value).into() * scale);
    }
}

#[inline(always)]
fn sum_of_squares<T: Real>(vector: &[T]) -> f64 {
    // Separate sums, so that it vectorises in the same order on every machine.
    let mut sums = [0.0; 16];
    let (chunks, rest) = vector.as_chunks::<16>();
    let square = |value: T| value.into() * value.into();
    for chunk in chunks {
        for (sum, &value) in sums.iter_mut().zip(chunk) {
            *sum += square(value);
        }
    }
    sums.into_iter().chain(rest.iter().copied().map(square)).sum()
}
