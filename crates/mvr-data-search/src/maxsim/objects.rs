//! Stored objects as the values that are scored.

use mvr_data::arrow_buffer::MutableBuffer;
use mvr_data::cpu;
use mvr_data::format::Codec;
use mvr_data::format::encoding::Integers;
use mvr_data::numbers::Dtype;
use mvr_data::{Error, Matrix};

use super::real::normalise;
use super::{Metric, Real};

/// How a package's objects are stored and compared.
#[derive(Debug, Clone)]
pub(crate) struct Space {
    pub(crate) metric: Metric,
    pub(crate) codec: Codec,
    /// The type of the stored values.
    pub(crate) dtype: Dtype,
    /// The dimension of the decoded vectors.
    pub(crate) dimension: usize,
}

impl Space {
    /// True if products are computed in float32, and not in float64.
    pub(crate) fn is_float32(&self) -> bool {
        !self.codec.is_plain() || matches!(self.dtype, Dtype::F16 | Dtype::BF16 | Dtype::F32 | Dtype::I8 | Dtype::U8)
    }

    /// How the stored values are 8-bit integers, if those are what is scored, apart from one scale.
    pub(crate) fn stored_integers(&self) -> Option<Integers> {
        self.codec.as_integers(self.dtype).filter(|_| self.metric != Metric::Cosine)
    }
}

/// One thread's room for objects that need converting.
#[derive(Default)]
pub(crate) struct ObjectScratch<T> {
    /// The float32 values of quantised objects, aligned to a cache line. It never shrinks, so it is not cleared again.
    decoded: MutableBuffer,
    converted: Vec<T>,
}

/// Objects' values in the working precision. Values that need no conversion are borrowed from the shard.
pub(crate) struct Objects<'a, T> {
    pub(super) decoded: Vec<Matrix<'a>>,
    /// Each object's values.
    pub(crate) values: Vec<&'a [T]>,
    /// Bytes elsewhere in memory that will be needed next. The kernel asks for them as it goes.
    pub(crate) upcoming: &'a [u8],
}

impl<'a, T: Real> Objects<'a, T> {
    /// Fails with the position of an object whose codes cannot be decoded, and the cause.
    pub(crate) fn new(
        stored: &[Matrix<'a>],
        space: &Space,
        scratch: &'a mut ObjectScratch<T>,
    ) -> Result<Self, (usize, Error)> {
        let value_count =
            |matrix: &Matrix<'_>| if space.codec.is_plain() { 0 } else { matrix.rows() * space.dimension };
        let bytes = stored.iter().map(value_count).sum::<usize>() * size_of::<f32>();
        scratch.decoded.resize(bytes.max(scratch.decoded.len()), 0);
        let mut free = scratch.decoded.typed_data_mut::<f32>();
        let mut decoded = Vec::with_capacity(stored.len());
        for (at, matrix) in stored.iter().enumerate() {
            let (room, rest) = free.split_at_mut(value_count(matrix));
            free = rest;
            decoded.push(space.codec.decode_into(*matrix, room).map_err(|error| (at, error))?);
        }

        let borrow_values = |matrix: &Matrix<'a>| {
            if matrix.dtype() != T::DTYPE || space.metric == Metric::Cosine {
                return None;
            }
            bytemuck::try_cast_slice(matrix.bytes()).ok()
        };
        if let Some(values) = decoded.iter().map(borrow_values).collect() {
            return Ok(Self { decoded, values, upcoming: &[] });
        }
        let converted = &mut scratch.converted;
        converted.clear();
        cpu::vectorized(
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
        Ok(Self { decoded, values, upcoming: &[] })
    }
}
