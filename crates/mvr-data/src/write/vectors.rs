//! The shapes in which models return vectors.

use std::borrow::Cow;
use std::ops::Range;

use crate::error::{Error, Result};
use crate::numbers::Matrix;
use crate::text::{counted, quoted};

/// The vectors of several objects.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Vectors<'a> {
    /// A matrix for each object.
    Each(&'a [Matrix<'a>]),
    /// All objects' vectors in one matrix, and how many are each object's.
    Flat(Matrix<'a>, &'a [usize]),
    /// The same number of vectors for each object, all of which are kept.
    Padded(Matrix<'a>),
    /// The same number for each object, and for every vector whether it is kept.
    Masked(Matrix<'a>, &'a [bool]),
    /// The same number for each object, and how many are kept: the first, or the last if only zeros precede them.
    Trimmed(Matrix<'a>, &'a [usize]),
}

fn one_each(given: usize, noun: &str, ids: usize) -> Result<()> {
    if given != ids {
        return Err(Error::invalid(format!("there are {} for {}", counted(given, noun), counted(ids, "ID"))));
    }
    Ok(())
}

impl<'a> Vectors<'a> {
    /// Checks the shape against `ids`, then shows each object's own vectors.
    #[doc(hidden)]
    pub fn visit<S: AsRef<str>>(self, ids: &[S], mut visit: impl FnMut(&str, Matrix<'_>) -> Result<()>) -> Result<()> {
        self.check_shape(ids.len())?;
        let mut start = 0;
        for (row, id) in ids.iter().map(AsRef::as_ref).enumerate() {
            let mut next = |all: Matrix<'a>, length: usize| -> (Matrix<'a>, Range<usize>) {
                start += length;
                (all.slice(start - length..start), start - length..start)
            };
            match self {
                Self::Each(matrices) => visit(id, matrices[row]),
                Self::Flat(all, lengths) => visit(id, next(all, lengths[row]).0),
                Self::Padded(all) => visit(id, next(all, all.rows() / ids.len()).0),
                Self::Trimmed(all, lengths) => {
                    let padded = next(all, all.rows() / ids.len()).0;
                    visit(
                        id,
                        trim(padded, lengths[row]).map_err(|error| error.within(format!("object {}", quoted(id))))?,
                    )
                }
                Self::Masked(all, mask) => {
                    let (padded, range) = next(all, all.rows() / ids.len());
                    visit(id, Matrix::from_parts(&padded.select(&mask[range]), all.number(), all.dimension()))
                }
            }?;
        }
        Ok(())
    }

    fn check_shape(self, ids: usize) -> Result<()> {
        let evenly = |all: Matrix<'_>| match all.rows().checked_rem(ids).unwrap_or(all.rows()) {
            0 => Ok(()),
            _ => Err(Error::invalid(format!(
                "{} cannot be shared evenly among {}",
                counted(all.rows(), "vector"),
                counted(ids, "ID")
            ))),
        };
        match self {
            Self::Each(matrices) => one_each(matrices.len(), "array", ids),
            Self::Flat(all, lengths) => {
                one_each(lengths.len(), "length", ids)?;
                match lengths.iter().fold(0usize, |sum, length| sum.saturating_add(*length)) {
                    sum if sum == all.rows() => Ok(()),
                    sum => Err(Error::invalid(format!(
                        "the lengths sum to {sum}, and there are {}",
                        counted(all.rows(), "vector")
                    ))),
                }
            }
            Self::Padded(all) => evenly(all),
            Self::Trimmed(all, lengths) => one_each(lengths.len(), "length", ids).and(evenly(all)),
            Self::Masked(all, mask) if mask.len() == all.rows() => evenly(all),
            Self::Masked(all, mask) => Err(Error::invalid(format!(
                "the mask has {} for {}",
                counted(mask.len(), "entry"),
                counted(all.rows(), "vector")
            ))),
        }
    }
}

fn trim(padded: Matrix<'_>, length: usize) -> Result<Matrix<'_>> {
    let too_long =
        || Error::invalid(format!("its length is {length}, and the array holds {} an object", padded.rows()));
    let padding = padded.rows().checked_sub(length).ok_or_else(too_long)?;
    let on_the_left = padded.slice(0..padding).is_all_zero() && !padded.slice(length..padded.rows()).is_all_zero();
    Ok(padded.slice(if on_the_left { padding..padded.rows() } else { 0..length }))
}

#[doc(hidden)]
impl<'a> Matrix<'a> {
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
}
