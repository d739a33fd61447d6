//! Checks that an encoder is the one that gave earlier vectors.

use std::path::Path;

use mvr_data::{DataReader, Matrix, RawObject, Result, TableRole};

use super::Encoded;
use super::encoded::BorrowedEncoder;
use super::saved::{SavedParts, part_path};

/// How far, relative to its length, the same model's vector may move with another batch, device or dtype.
const TOLERANCE: f64 = 0.1;

/// Encodes each table's first saved object again. True if nothing is saved, or the vectors are much the same.
pub(super) fn gives_saved_vectors(source: &DataReader, folder: &Path, encode: BorrowedEncoder<'_>) -> Result<bool> {
    let parts = SavedParts::list(folder)?;
    for role in TableRole::OBJECTS {
        let Some(rows) = parts.first_of(role) else { continue };
        let saved = DataReader::open(part_path(folder, role, &rows))?.vectors_at(role, 0)?;
        let fresh = encode_alone(&source.object_at(role, rows.start)?, role, encode)?;
        if !resembles(fresh.matrix(), saved.as_matrix()) {
            return Ok(false);
        }
    }
    Ok(true)
}

pub(crate) fn encode_alone(object: &RawObject, role: TableRole, encode: BorrowedEncoder<'_>) -> Result<Encoded> {
    let mut fresh = Encoded::default();
    fresh.add_batch([&object.object_id], |fresh| encode(std::slice::from_ref(object), role, fresh))?;
    Ok(fresh)
}

/// The number of vectors without padding. An encoder may add vectors of zeros, whose number depends on the batch.
pub(crate) fn real_vectors(matrix: Matrix<'_>) -> u64 {
    matrix.rows() as u64 - matrix.value_faults().zero_vectors
}

/// True if most fresh vectors are near a saved one.
///
/// Padding differs between batches, so vectors are matched by value and not by position.
pub(crate) fn resembles(fresh: Matrix<'_>, saved: Matrix<'_>) -> bool {
    if fresh.dimension() != saved.dimension() {
        return false;
    }
    let new = fresh.to_float64();
    let old = saved.to_float64();
    let is_near = |new: &[f64], old: &[f64]| {
        let distance: f64 = new.iter().zip(old).map(|(new, old)| (new - old).powi(2)).sum();
        distance <= TOLERANCE.powi(2) * new.iter().map(|value| value * value).sum::<f64>()
    };
    let matched =
        new.chunks(fresh.dimension()).filter(|new| old.chunks(saved.dimension()).any(|old| is_near(new, old)));
    matched.count() * 2 > fresh.rows()
}
