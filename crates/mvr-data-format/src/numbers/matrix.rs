//! A borrowed run of vectors.

use std::borrow::Cow;
use std::ops::Range;

use super::{Dtype, Element};
use crate::error::{Error, Result};

/// Vectors of one dimension, one after another in memory.
#[derive(Debug, Clone, Copy)]
pub struct Matrix<'a> {
    /// Little-endian, and not necessarily aligned.
    bytes: &'a [u8],
    dtype: Dtype,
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
        Ok(Self::from_parts(bytemuck::cast_slice(values), T::DTYPE, dimension))
    }

    /// The number of vectors.
    pub fn rows(&self) -> usize {
        self.bytes.len().checked_div(self.dimension * self.dtype.width()).unwrap_or(0)
    }

    /// The number of values in one vector.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// Views little-endian bytes as vectors of `dimension` values of `dtype`.
    pub fn from_parts(bytes: &'a [u8], dtype: Dtype, dimension: usize) -> Self {
        Self { bytes, dtype, dimension }
    }

    /// The values' little-endian bytes, which need not be aligned.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The type of each value.
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// A range of the vectors.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let width = self.dimension * self.dtype.width();
        Self { bytes: &self.bytes[rows.start * width..rows.end * width], ..*self }
    }

    /// Whether every value is zero.
    pub fn is_all_zero(&self) -> bool {
        self.value_faults().zero_vectors == self.rows() as u64
    }

    /// Looks for vectors that are all zeros or not finite.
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
        match self.dtype {
            Dtype::F16 => classify!(u16, 10),
            Dtype::BF16 => classify!(u16, 7),
            Dtype::F32 => classify!(u32, 23),
            Dtype::F64 => classify!(u64, 52),
            _ => self.classify(|vector| (vector.iter().all(|&byte| byte == 0), true)),
        }
    }

    /// The first `length` vectors, or the last if the padding is on the left.
    pub fn unpadded_rows(&self, length: usize) -> Result<Range<usize>> {
        let rows = self.rows();
        let too_long = || format!("its length is {length}, but the array holds {rows} vectors for each object");
        let padding = rows.checked_sub(length).ok_or_else(|| Error::invalid(too_long()))?;
        let on_the_left = self.slice(0..padding).is_all_zero() && !self.slice(length..rows).is_all_zero();
        Ok(if on_the_left { padding..rows } else { 0..length })
    }

    /// The mask of [`Self::unpadded_rows`].
    pub fn unpadded_mask(&self, length: usize) -> Result<Vec<bool>> {
        let kept = self.unpadded_rows(length)?;
        Ok((0..self.rows()).map(|row| kept.contains(&row)).collect())
    }

    /// The bytes of the vectors that `keep` marks. One run of them is not copied.
    pub fn select(&self, keep: &[bool]) -> Cow<'a, [u8]> {
        let start = keep.iter().take_while(|kept| !**kept).count();
        let end = start + keep[start..].iter().take_while(|kept| **kept).count();
        if !keep[end..].contains(&true) {
            return self.slice(start..end).bytes().into();
        }
        let rows: Vec<_> =
            (0..keep.len()).filter(|&row| keep[row]).map(|row| self.slice(row..row + 1).bytes()).collect();
        rows.concat().into()
    }

    fn classify(&self, is_zero_and_finite: impl Fn(&[u8]) -> (bool, bool)) -> ValueFaults {
        let mut faults = ValueFaults::default();
        for (row, vector) in self.bytes.chunks_exact((self.dimension * self.dtype.width()).max(1)).enumerate() {
            let (zero, finite) = is_zero_and_finite(vector);
            faults.zero_vectors += u64::from(zero);
            if !finite {
                faults.first_not_finite.get_or_insert(row);
            }
        }
        faults
    }
}
