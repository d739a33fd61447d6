//! Checks that an encoder with no model name is the one that saved the earlier work.

use std::path::Path;

use mvr_data::internal::numbers::widen;
use mvr_data::{DataReader, Matrix, Result};

use super::range::visit_batches;
use super::saved::{SavedParts, part_path};
use super::{Encoded, Encoder};

/// How far, relative to its length, the same model's vector may move with another batch, device or dtype.
const TOLERANCE: f64 = 0.1;

/// Encodes the first saved object again. True if nothing is saved, or the vectors are much the same.
pub(super) fn is_same_encoder(source: &DataReader, folder: &Path, encode: Encoder<'_>) -> Result<bool> {
    let Some((role, rows)) = SavedParts::list(folder)?.first() else { return Ok(true) };
    let saved = DataReader::open(part_path(folder, role, &rows))?.vectors_at(role, 0)?;
    let mut fresh = Encoded::default();
    visit_batches(source, role, rows.start..rows.start + 1, 1, |objects| {
        fresh.add_batch([objects[0].object_id.clone()].into_iter(), |fresh| encode(objects, role, fresh))
    })?;
    Ok(fresh.dimension == Some(saved.dimension()) && resembles(fresh.matrix(), saved.as_matrix()))
}

/// True if most fresh vectors are near a saved one.
///
/// Padding differs between batches, so vectors are matched by value and not by position.
fn resembles(fresh: Matrix<'_>, saved: Matrix<'_>) -> bool {
    let new = to_float64(fresh);
    let old = to_float64(saved);
    let is_near = |new: &[f64], old: &[f64]| {
        let distance: f64 = new.iter().zip(old).map(|(new, old)| (new - old).powi(2)).sum();
        distance <= TOLERANCE.powi(2) * new.iter().map(|value| value * value).sum::<f64>()
    };
    let matched =
        new.chunks(fresh.dimension()).filter(|new| old.chunks(saved.dimension()).any(|old| is_near(new, old)));
    matched.count() * 2 > fresh.rows()
}

fn to_float64(matrix: Matrix<'_>) -> Vec<f64> {
    let mut values = Vec::new();
    widen(matrix.bytes(), matrix.number(), &mut values);
    values
}
