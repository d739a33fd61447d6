//! Stored objects as the values that are scored.

use mvr_data::Matrix;
use mvr_data::format::Coding;
use mvr_data::numbers::Dtype;
use pulp::Arch;

use super::real::{fits_float32, normalise};
use super::{Metric, Real};

/// How a package's objects are stored and compared.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Space {
    pub(crate) metric: Metric,
    pub(crate) coding: Coding,
    /// The type of the stored values.
    pub(crate) number: Dtype,
    /// That of the decoded vectors.
    pub(crate) dimension: usize,
}

impl Space {
    /// True if products are computed in float32, and not in float64.
    pub(crate) fn is_float32(&self) -> bool {
        self.coding != Coding::Plain || fits_float32(self.number)
    }

    /// True if the values that are scored are the stored 8-bit integers or signs, apart from one scale.
    pub(crate) fn stores_integers(&self) -> bool {
        self.metric != Metric::Cosine && (self.coding == Coding::Signs || self.number == Dtype::I8)
    }
}

/// One thread's room for objects that need converting.
#[derive(Default)]
pub(crate) struct ObjectScratch<T> {
    /// The values of each quantised object.
    decoded: Vec<Vec<f32>>,
    converted: Vec<T>,
}

/// Objects' values in the working precision. Values that need no conversion are borrowed from the shard.
pub(crate) struct Objects<'a, T> {
    pub(super) decoded: Vec<Matrix<'a>>,
    values: Vec<&'a [T]>,
}

impl<'a, T: Real> Objects<'a, T> {
    pub(crate) fn new(stored: &[Matrix<'a>], space: Space, scratch: &'a mut ObjectScratch<T>) -> Self {
        scratch.decoded.resize_with(stored.len(), Vec::new);
        let decode = |(matrix, values)| space.coding.decode(matrix, values);
        let decoded: Vec<_> = stored.iter().copied().zip(&mut scratch.decoded).map(decode).collect();

        let borrow_values = |matrix: &Matrix<'a>| {
            if matrix.dtype() != T::DTYPE || space.metric == Metric::Cosine {
                return None;
            }
            bytemuck::try_cast_slice(matrix.bytes()).ok()
        };
        if let Some(values) = decoded.iter().map(borrow_values).collect() {
            return Self { decoded, values };
        }
        let converted = &mut scratch.converted;
        converted.clear();
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for matrix in &decoded {
                    let start = converted.len();
                    T::extend(converted, *matrix);
                    if space.metric == Metric::Cosine {
                        for vector in converted[start..].chunks_exact_mut(matrix.dimension()) {
                            normalise(vector);
                        }
                    }
                }
            },
        );
        let mut rest = &converted[..];
        let values = decoded.iter().filter_map(|matrix| rest.split_off(..matrix.rows() * matrix.dimension())).collect();
        Self { decoded, values }
    }

    /// Each object's values.
    pub(crate) fn values(&self) -> &[&'a [T]] {
        &self.values
    }
}
