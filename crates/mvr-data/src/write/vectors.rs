//! The shapes in which models return vectors.

use super::PaddingCheck;
use crate::error::{Error, Notice, Result};
use crate::format::Tokens;
use crate::numbers::Matrix;
use crate::text::counted;

/// The vectors of several objects.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Vectors<'a> {
    /// A matrix for each object.
    Each(&'a [Matrix<'a>]),
    /// All objects' vectors in one matrix, and how many are each object's.
    Flat(Matrix<'a>, &'a [usize]),
    /// An equal number of vectors for each object, all of which are kept.
    Padded(Matrix<'a>),
    /// An equal number of vectors for each object, and for every vector whether it is kept.
    Masked(Matrix<'a>, &'a [bool]),
    /// An equal number of vectors for each object, and how many are kept: the first, or the last after zeros.
    Trimmed(Matrix<'a>, &'a [usize]),
}

fn require_one_per_id(given: usize, noun: &str, ids: usize) -> Result<()> {
    if given != ids {
        return Err(Error::invalid(format!("there are {} for {}", counted(given, noun), counted(ids, "ID"))));
    }
    Ok(())
}

fn require_equal_shares(all: Matrix<'_>, ids: usize) -> Result<()> {
    if !all.rows().is_multiple_of(ids) {
        let vectors = counted(all.rows(), "vector");
        return Err(Error::invalid(format!("{vectors} cannot be shared evenly among {}", counted(ids, "ID"))));
    }
    Ok(())
}

impl Vectors<'_> {
    /// Checks the shape against `ids`, then calls `visit` with each object's ID and own vectors.
    pub fn visit<S: AsRef<str>>(self, ids: &[S], mut visit: impl FnMut(&str, Matrix<'_>) -> Result<()>) -> Result<()> {
        self.check_shape(ids.len())?;
        let mut start = 0;
        for (row, id) in ids.iter().map(AsRef::as_ref).enumerate() {
            let mut next_rows = |length: usize| {
                start += length;
                start - length..start
            };
            match self {
                Self::Each(matrices) => visit(id, matrices[row])?,
                Self::Flat(all, lengths) => visit(id, all.slice(next_rows(lengths[row])))?,
                Self::Padded(all) => visit(id, all.slice(next_rows(all.rows() / ids.len())))?,
                Self::Trimmed(all, lengths) => {
                    let padded = all.slice(next_rows(all.rows() / ids.len()));
                    visit(id, padded.slice(padded.unpadded_rows(lengths[row]).map_err(|error| error.in_object(id))?))?;
                }
                Self::Masked(all, mask) => {
                    let rows = next_rows(all.rows() / ids.len());
                    let kept = all.slice(rows.clone()).select(&mask[rows]);
                    visit(id, Matrix::from_parts(&kept, all.dtype(), all.dimension()))?;
                }
            }
        }
        Ok(())
    }

    /// Checks each object's tokens, which are given for its padding too, and returns those of its own vectors.
    pub(super) fn kept_tokens<S: AsRef<str>>(self, ids: &[S], tokens: &[Tokens]) -> Result<Vec<Tokens>> {
        if !tokens.is_empty() {
            require_one_per_id(tokens.len(), "token list", ids.len())?;
        }
        if tokens.iter().all(Tokens::is_empty) {
            return Ok(Vec::new());
        }
        self.check_shape(ids.len())?;
        let kept_of = |row: usize| {
            let keep = self.kept_rows(row, ids.len())?;
            tokens[row].check_lengths(keep.len())?;
            let kept = tokens[row].select(&keep);
            kept.check(keep.iter().filter(|&&is_kept| is_kept).count())?;
            Ok(kept)
        };
        (0..ids.len()).map(|row| kept_of(row).map_err(|error: Error| error.in_object(ids[row].as_ref()))).collect()
    }

    /// A doubt if a padded array's padding seems to be kept.
    pub(super) fn doubt_padding<S: AsRef<str>>(self, ids: &[S]) -> Result<Option<Notice>> {
        let (Self::Padded(all) | Self::Masked(all, _) | Self::Trimmed(all, _)) = self else { return Ok(None) };
        self.check_shape(ids.len())?;
        let mut check = PaddingCheck::default();
        for (row, id) in ids.iter().map(AsRef::as_ref).enumerate() {
            let keep = self.kept_rows(row, ids.len()).map_err(|error| error.in_object(id))?;
            check.add(id, all.slice(row * keep.len()..(row + 1) * keep.len()), &keep);
        }
        Ok(check.doubt())
    }

    /// For each vector that is given for one of the objects, whether it is kept.
    fn kept_rows(self, row: usize, objects: usize) -> Result<Vec<bool>> {
        let share_of = |all: Matrix<'_>| row * (all.rows() / objects)..(row + 1) * (all.rows() / objects);
        Ok(match self {
            Self::Each(matrices) => vec![true; matrices[row].rows()],
            Self::Flat(_, lengths) => vec![true; lengths[row]],
            Self::Padded(all) => vec![true; share_of(all).len()],
            Self::Masked(all, mask) => mask[share_of(all)].to_vec(),
            Self::Trimmed(all, lengths) => all.slice(share_of(all)).unpadded_mask(lengths[row])?,
        })
    }

    fn check_shape(self, ids: usize) -> Result<()> {
        match self {
            Self::Each(matrices) => require_one_per_id(matrices.len(), "array", ids),
            Self::Flat(all, lengths) => {
                require_one_per_id(lengths.len(), "length", ids)?;
                let sum = lengths.iter().fold(0usize, |sum, length| sum.saturating_add(*length));
                if sum != all.rows() {
                    let vectors = counted(all.rows(), "vector");
                    return Err(Error::invalid(format!("the lengths sum to {sum}, but there are {vectors}")));
                }
                Ok(())
            }
            Self::Padded(all) => require_equal_shares(all, ids),
            Self::Trimmed(all, lengths) => {
                require_one_per_id(lengths.len(), "length", ids)?;
                require_equal_shares(all, ids)
            }
            Self::Masked(all, mask) if mask.len() == all.rows() => require_equal_shares(all, ids),
            Self::Masked(all, mask) => Err(Error::invalid(format!(
                "the mask has {} for {}",
                counted(mask.len(), "entry"),
                counted(all.rows(), "vector")
            ))),
        }
    }
}
