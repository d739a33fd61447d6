//! How far a function turns the vectors of one table. If it turns them far, the other table no longer fits.

use mvr_data::Matrix;

/// The objects that are compared, and the vectors of each.
const OBJECTS: usize = 32;
const VECTORS: usize = 256;
/// Pooling and rounding keep the mean cosine above this, and a rotation or whitening does not.
const LEAST_COSINE: f64 = 0.7;

/// The cosines between the first objects' old and new vectors.
#[derive(Debug, Default)]
pub(super) struct Drift {
    cosines: Vec<f64>,
}

fn cosine(left: &[f64], right: &[f64]) -> f64 {
    let dot = |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(left, right)| left * right).sum::<f64>();
    let lengths = (dot(left, left) * dot(right, right)).sqrt();
    // A vector of zeros has no direction to lose.
    if lengths == 0.0 { 1.0 } else { dot(left, right) / lengths }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// How alike an object's new vectors are to its old ones, whether they were changed in place, reordered or pooled.
fn likeness(old: Matrix<'_>, new: Matrix<'_>) -> f64 {
    let dimension = old.dimension();
    let [old_values, new_values] = [old, new].map(|matrix| matrix.to_float64());
    let old_vectors = || old_values.chunks(dimension);
    let new_vectors = || new_values.chunks(dimension).take(VECTORS);
    let nearest = mean(new_vectors().map(|new| old_vectors().map(|old| cosine(old, new)).fold(-1.0, f64::max)));
    if old.rows() != new.rows() {
        let sum = |values: &[f64]| {
            Vec::from_iter((0..dimension).map(|at| values[at..].iter().step_by(dimension).sum::<f64>()))
        };
        return nearest.max(cosine(&sum(&old_values), &sum(&new_values)));
    }
    let is_reordered = nearest > 0.9999;
    if is_reordered { nearest } else { mean(old_vectors().zip(new_vectors()).map(|(old, new)| cosine(old, new))) }
}

/// Whether an object has as many vectors as before, and each seems to be in its old place.
pub(super) fn keeps_places(old: Matrix<'_>, new: Matrix<'_>) -> bool {
    if old.rows() != new.rows() || old.dimension() != new.dimension() {
        return old.rows() == new.rows();
    }
    let [old_values, new_values] = [old, new].map(|matrix| matrix.to_float64());
    let old_vectors = || old_values.chunks(old.dimension());
    let first_changed = old_vectors().zip(new_values.chunks(old.dimension())).find(|(old, new)| old != new);
    first_changed.is_none_or(|(_, moved)| old_vectors().all(|old| old != moved))
}

impl Drift {
    /// Takes one object's vectors before and after. True for the last object that is compared.
    pub(super) fn add(&mut self, old: Matrix<'_>, new: Matrix<'_>) -> bool {
        if self.cosines.len() == OBJECTS || old.dimension() != new.dimension() {
            return false;
        }
        self.cosines.push(likeness(old, new));
        self.cosines.len() == OBJECTS
    }

    /// The mean cosine, if it is so low that the new vectors are in another space.
    pub(super) fn low_cosine(&self) -> Option<f64> {
        Some(mean(self.cosines.iter().copied())).filter(|&cosine| cosine < LEAST_COSINE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vector_that_has_moved_is_told_from_one_that_has_changed() {
        let old = Matrix::new(&[1f32, 2.0, 3.0], 1).unwrap();
        for (new, expected) in
            [(&[1f32, 2.0, 3.0][..], true), (&[0.5, 1.0, 1.5], true), (&[1.0, 3.0, 2.0], false), (&[1.0], false)]
        {
            assert_eq!(keeps_places(old, Matrix::new(new, 1).unwrap()), expected, "{new:?}");
        }
    }

    fn drift(new: &[f64]) -> Option<f64> {
        let old = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0];
        let mut drift = Drift::default();
        drift.add(Matrix::new(&old, 4).unwrap(), Matrix::new(new, 4).unwrap());
        drift.low_cosine()
    }

    #[test]
    fn scaling_reordering_and_pooling_keep_the_space() {
        assert_eq!(drift(&[3.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0, 0.0, 1.0, 0.1]), None);
        assert_eq!(drift(&[0.0, 0.0, 2.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0]), None);
        assert_eq!(drift(&[1.0, 1.0, 2.0, 0.0]), None);
        assert_eq!(Drift::default().low_cosine(), None);
    }

    #[test]
    fn a_rotation_leaves_it() {
        assert_eq!(drift(&[0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 2.0]), Some(0.0));
        assert_eq!(drift(&[0.0, 0.0, 0.0, 1.0]), Some(0.0));
    }
}
