//! Each value's sign, eight to a byte. The first is the highest bit. A set bit is +1, and a clear one -1.

use arrow_buffer::MutableBuffer;

use super::{Encoding, Integers, Layout, ObjectValues, Parameters, Trained, TrainingSet, Traits};
use crate::error::{Error, Result};
use crate::numbers::{Dtype, Matrix, Shape};

#[derive(Debug)]
pub(super) struct SignBits;

impl Encoding for SignBits {
    fn traits() -> Traits {
        Traits { is_in_version_1: true, ..Traits::default() }
    }

    fn layout(dimension: usize, _: &Parameters) -> Result<Layout> {
        if !dimension.is_multiple_of(8) {
            return Err(Error::invalid(format!("sign bits need a dimension that is a multiple of 8, not {dimension}")));
        }
        Ok(Layout { code: Shape { dtype: Dtype::U8, dimension: dimension / 8 }, codebook: None })
    }

    fn train(_: &mut dyn TrainingSet, _: &Parameters) -> Result<Trained> {
        Ok(Trained::default())
    }

    fn load(_: usize, _: &Trained) -> Result<Self> {
        Ok(Self)
    }

    fn encode(&self, objects: &[ObjectValues<'_>], codes: &mut MutableBuffer) -> Result<()> {
        let pack = |values: &[f64; 8]| (0..8).fold(0u8, |byte, at| byte | u8::from(values[at] > 0.0) << (7 - at));
        for &ObjectValues { values, .. } in objects {
            let start = codes.len();
            codes.extend_zeros(values.len() / 8);
            codes[start..].iter_mut().zip(values.as_chunks().0).for_each(|(code, values)| *code = pack(values));
        }
        Ok(())
    }

    fn decode(&self, codes: Matrix<'_>, values: &mut [f32]) -> Result<()> {
        let signs_of = |byte: u8| [7, 6, 5, 4, 3, 2, 1, 0].map(|bit| if byte >> bit & 1 == 1 { 1.0 } else { -1.0 });
        values.as_chunks_mut().0.iter_mut().zip(codes.bytes()).for_each(|(signs, &byte)| *signs = signs_of(byte));
        Ok(())
    }

    fn as_integers(&self) -> Option<Integers> {
        Some(Integers::SignBits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_value_is_the_highest_bit() {
        let mut values = [0.0; 8];
        SignBits.decode(Matrix::new(&[0b1100_0001u8], 1).unwrap(), &mut values).unwrap();
        assert_eq!(values, [1.0, 1.0, -1.0, -1.0, -1.0, -1.0, -1.0, 1.0]);
    }
}
