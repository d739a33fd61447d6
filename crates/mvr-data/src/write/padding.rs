//! Signs that padding is kept with an object's vectors, or that real vectors are dropped in its place.

use std::collections::HashSet;

use crate::checksum::sha256;
use crate::error::{Doubt, Notice};
use crate::format::names::Digest;
use crate::numbers::Matrix;
use crate::text::quoted;

/// Shorter vectors may be equal by chance.
const SHORTEST_VECTOR_BYTES: usize = 16;

/// Looks at padded objects, one after another. Zeros that are kept are `vectors-zero`, and are left to that check.
#[derive(Debug, Default)]
pub struct PaddingCheck {
    /// The vectors that an object has repeated at either end.
    repeated: HashSet<Digest>,
    /// What the first object in doubt shows.
    evidence: Option<String>,
}

/// The vector that the kept `rows` of `padded` repeat at their start or end, unless it is zeros.
fn repeated_end<'a>(padded: Matrix<'a>, rows: &[usize]) -> Option<&'a [u8]> {
    let vector = |row: usize| padded.slice(row..row + 1);
    let is_repeated = |pair: &&[usize; 2]| vector(pair[0]).bytes() == vector(pair[1]).bytes();
    let end = vector([rows.first_chunk(), rows.last_chunk()].into_iter().flatten().find(is_repeated)?[0]);
    let has_other_vectors = (0..padded.rows()).any(|row| vector(row).bytes() != end.bytes());
    (has_other_vectors && !end.is_all_zero() && end.bytes().len() >= SHORTEST_VECTOR_BYTES).then(|| end.bytes())
}

impl PaddingCheck {
    /// Takes an object's vectors with their padding, and for each whether it is kept.
    pub fn add(&mut self, id: &str, padded: Matrix<'_>, keep: &[bool]) {
        if self.evidence.is_some() {
            return;
        }
        let (kept, dropped): (Vec<_>, Vec<_>) = (0..padded.rows()).partition(|&row| keep[row]);
        let is_zero = |row: &usize| padded.slice(*row..*row + 1).is_all_zero();
        let ends_in_zeros = [kept.first(), kept.last()].into_iter().flatten().any(is_zero);
        if ends_in_zeros && dropped.iter().any(|row| !is_zero(row)) {
            self.evidence = Some(format!("object {} would keep zeros and lose other vectors", quoted(id)));
        } else if repeated_end(padded, &kept).is_some_and(|vector| !self.repeated.insert(sha256(vector))) {
            self.evidence = Some(format!("object {} repeats the same vector at its end as an earlier one", quoted(id)));
        }
    }

    /// The doubt, if the objects so far give one.
    pub fn doubt(&self) -> Option<Notice> {
        let cure = "give a mask that is 1 for each real vector, and 0 on the side that the padding is on";
        let evidence = self.evidence.as_ref()?;
        Some(Notice::new(Doubt::PaddingKept, format!("{evidence}, so padding seems to be kept; {cure}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether two objects are doubted whose vectors are each one value four times. Only a 9 is the same in both.
    fn is_doubted(values: [f32; 4], keep: [u8; 4]) -> bool {
        let mut check = PaddingCheck::default();
        for factor in [1.0, 2.0] {
            let vectors = values.map(|value| [if value == 9.0 { value } else { value * factor }; 4]);
            check.add("a", Matrix::new(vectors.as_flattened(), 4).unwrap(), &keep.map(|entry| entry == 1));
        }
        check.doubt().is_some()
    }

    #[test]
    fn a_constant_filler_or_a_mask_on_the_wrong_side_is_a_doubt() {
        for (values, keep, expected) in [
            ([1., 2., 9., 9.], [1, 1, 1, 1], true),
            ([1., 2., 9., 9.], [0, 0, 1, 1], true),
            ([9., 9., 1., 2.], [1, 1, 0, 0], true),
            ([0., 1., 2., 3.], [1, 1, 1, 0], true),
            ([1., 2., 9., 9.], [1, 1, 0, 0], false),
            ([0., 1., 2., 3.], [0, 1, 1, 1], false),
            ([1., 2., 3., 3.], [1, 1, 1, 1], false),
            ([9., 9., 9., 9.], [1, 1, 1, 1], false),
        ] {
            assert_eq!(is_doubted(values, keep), expected, "{values:?} {keep:?}");
        }
    }
}
