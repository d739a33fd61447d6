//! A borrowed run of vectors.

use std::ops::Range;

use super::{Element, Number, widen};
use crate::error::{Error, Result};

/// Vectors of one dimension, one after another in memory.
#[derive(Debug, Clone, Copy)]
pub struct Matrix<'a> {
    /// Little-endian, and not necessarily aligned.
    bytes: &'a [u8],
    number: Number,
    dimension: usize,
}

/// What the row rules need to know about some vectors.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct ValueFaults {
    /// The first vector that holds NaN or an infinity.
    pub first_not_finite: Option<usize>,
    /// How many vectors are all zeros.
    pub zero_vectors: u64,
}

impl<'a> Matrix<'a> {
    /// Views `values` as vectors of `dimension` values each.
    pub fn new<T: Element>(values: &'a [T], dimension: usize) -> Result<Self> {
        if dimension == 0 || !values.len().is_multiple_of(dimension) {
            return Err(Error::invalid(format!("{} values are not vectors of dimension {dimension}", values.len())));
        }
        Ok(Self::from_parts(bytemuck::cast_slice(values), T::NUMBER, dimension))
    }

    /// The number of vectors.
    pub fn rows(&self) -> usize {
        self.bytes.len().checked_div(self.dimension * self.number.width()).unwrap_or(0)
    }

    /// The values in one vector.
    pub fn dimension(&self) -> usize {
        self.dimension
    }
}

#[doc(hidden)]
impl<'a> Matrix<'a> {
    pub fn from_parts(bytes: &'a [u8], number: Number, dimension: usize) -> Self {
        Self { bytes, number, dimension }
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub fn number(&self) -> Number {
        self.number
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        let width = self.dimension * self.number.width();
        Self { bytes: &self.bytes[rows.start * width..rows.end * width], ..*self }
    }

    pub fn to_float64(self) -> Vec<f64> {
        let mut values = Vec::new();
        widen(self.bytes, self.number, &mut values);
        values
    }

    pub fn is_all_zero(&self) -> bool {
        self.value_faults().zero_vectors == self.rows() as u64
    }

    pub fn value_faults(&self) -> ValueFaults {
        // On bits, so that it vectorises: adding one to an exponent of all ones carries into the sign.
        macro_rules! classify {
            ($bits:ty, $mantissa:literal) => {
                self.classify(|vector| {
                    let mut any: $bits = 0;
                    let mut carries: $bits = 0;
                    for value in vector.as_chunks().0 {
                        let magnitude = <$bits>::from_le_bytes(*value) & (<$bits>::MAX >> 1);
                        any |= magnitude;
                        carries |= magnitude + (1 << $mantissa);
                    }
                    (any == 0, carries.leading_zeros() > 0)
                })
            };
        }
        match self.number {
            Number::F16 => classify!(u16, 10),
            Number::BF16 => classify!(u16, 7),
            Number::F32 => classify!(u32, 23),
            Number::F64 => classify!(u64, 52),
            _ => self.classify(|vector| (vector.iter().all(|&byte| byte == 0), true)),
        }
    }

    fn classify(&self, is_zero_and_finite: impl Fn(&[u8]) -> (bool, bool)) -> ValueFaults {
        let mut faults = ValueFaults::default();
        for (row, vector) in self.bytes.chunks_exact((self.dimension * self.number.width()).max(1)).enumerate() {
            let (zero, finite) = is_zero_and_finite(vector);
            faults.zero_vectors += u64::from(zero);
            if !finite {
                faults.first_not_finite.get_or_insert(row);
            }
        }
        faults
    }
}
