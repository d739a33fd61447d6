//! Masks and lengths, which users give as arrays of any type of number.

use crate::error::{Error, Result};

/// Above any real length, and exact as a float64.
const LONGEST: f64 = 1e15;

/// A number of vectors, which must be whole and not negative.
pub fn length_from(value: f64) -> Result<usize> {
    if (0.0..=LONGEST).contains(&value) && value.fract() == 0.0 {
        return Ok(value as usize);
    }
    Err(Error::invalid(format!("{value} is not a length: lengths are whole numbers, none of them negative")))
}

/// The objects that a mask of this shape covers, and its entries for each. A last axis of 1 is allowed.
pub fn mask_size(shape: &[usize]) -> Result<[usize; 2]> {
    match *shape {
        [objects, vectors] | [objects, vectors, 1] => Ok([objects, vectors]),
        _ => Err(Error::invalid(format!("the mask has the shape {shape:?}, but must be (objects, vectors)"))),
    }
}

/// For each entry of a mask, whether its vector is kept.
pub fn mask_from(values: &[f64]) -> Result<Vec<bool>> {
    match values.iter().find(|&&value| value != 0.0 && value != 1.0) {
        Some(value) => Err(Error::invalid(format!(
            "the mask holds {value}; a mask holds 1 for a real vector and 0 for padding, and nothing else"
        ))),
        None => Ok(values.iter().map(|&value| value == 1.0).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_is_whole_and_not_negative() {
        assert_eq!([0.0, 3.0].map(|value| length_from(value).unwrap()), [0, 3]);
        for value in [-1.0, 2.5, f64::NAN, f64::INFINITY, 1e300] {
            assert!(length_from(value).is_err(), "{value}");
        }
    }

    #[test]
    fn a_mask_holds_zeros_and_ones_for_each_object() {
        assert_eq!(mask_from(&[1.0, 0.0, -0.0]).unwrap(), [true, false, false]);
        assert!(mask_from(&[1.0, 0.5]).unwrap_err().message().contains("0.5"));
        assert_eq!(mask_size(&[4, 7, 1]).unwrap(), [4, 7]);
        assert!(mask_size(&[4, 7, 2]).is_err() && mask_size(&[4]).is_err());
    }
}
