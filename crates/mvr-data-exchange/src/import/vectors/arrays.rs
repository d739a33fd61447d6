//! Cuts NumPy arrays into objects: flat ones by lengths, padded ones by lengths or a mask.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use mvr_data::internal::text::counted;
use mvr_data::{Error, Matrix, Result, Vectors};

use super::sink::TableSink;
use crate::source::lists::read_lengths;
use crate::source::npy::Array;
use crate::source::record::Place;

fn dimension(array: &Array) -> Result<usize> {
    match array.shape[..] {
        [_, dimension] | [_, _, dimension] if dimension > 0 => Ok(dimension),
        _ => Err(array.error(format!(
            "has the shape {:?}, and must be (vectors, dimension) or (objects, vectors, dimension)",
            array.shape
        ))),
    }
}

/// Reads a range of the first axis.
fn with_rows(
    array: &Array,
    rows: std::ops::Range<usize>,
    sink: &mut TableSink<'_, '_>,
    take: impl FnOnce(Matrix<'_>, &mut TableSink<'_, '_>) -> Result<()>,
) -> Result<()> {
    let (dimension, number) = (dimension(array)?, array.number()?);
    take(sink.matrix(&array.rows(rows), number, dimension), sink)
}

/// An array that is one object.
pub(super) fn read_one(array: &Array, id: Option<&str>, sink: &mut TableSink<'_, '_>) -> Result<()> {
    match array.shape[..] {
        [0] => sink.add(id, Matrix::new::<f32>(&[], 1)?, &array.path, Place::Whole),
        [rows, _] | [rows @ 1, _, _] => {
            with_rows(array, 0..rows, sink, |matrix, sink| sink.add(id, matrix, &array.path, Place::Whole))
        }
        _ => Err(array.error(format!("has the shape {:?}, and an object is (vectors, dimension)", array.shape))),
    }
}

/// A 3-D array of which every vector is kept.
pub(super) fn read_padded(array: &Array, sink: &mut TableSink<'_, '_>) -> Result<()> {
    dimension(array)?;
    if array.shape.len() == 2 {
        let (role, rows) = (sink.role, counted(array.shape[0], "vector"));
        return Err(
            array.error(format!("is a flat matrix of {rows}; --{role}-lengths says how many are each object's"))
        );
    }
    (0..array.shape[0]).try_for_each(|row| {
        with_rows(array, row..row + 1, sink, |matrix, sink| sink.add(None, matrix, &array.path, Place::Whole))
    })
}

pub(super) fn read_with_length_files(arrays: &[Array], paths: &[PathBuf], sink: &mut TableSink<'_, '_>) -> Result<()> {
    let lengths = paths.iter().map(|path| read_lengths(path, sink.role)).collect::<Result<Vec<_>>>()?;
    if arrays.len() == paths.len() {
        for ((array, lengths), path) in arrays.chunks(1).zip(&lengths).zip(paths) {
            check_lengths(array, lengths, path)?;
        }
    }
    let lengths = lengths.concat();
    check_lengths(arrays, &lengths, &paths[paths.len() - 1])?;
    sink.ids.expect(lengths.len())?;
    read_with_lengths(arrays, &lengths, sink)
}

pub(super) fn check_lengths(arrays: &[Array], lengths: &[usize], path: &Path) -> Result<()> {
    for array in arrays {
        dimension(array)?;
        if array.shape.len() != arrays[0].shape.len() {
            return Err(
                array.error(format!("has the shape {:?}, and the first file has {:?}", array.shape, arrays[0].shape))
            );
        }
    }
    let rows: usize = arrays.iter().map(|array| array.shape[0]).sum();
    let holder = if let [only] = arrays { only.path.display().to_string() } else { "the arrays".into() };
    let sum = lengths.iter().fold(0usize, |sum, length| sum.saturating_add(*length));
    let message = match arrays[0].shape.len() {
        2 if sum != rows => {
            let last = lengths.len().saturating_sub(1);
            format!(
                "the lengths sum to {sum} at the last object, number {last}, and there are {rows} vectors in {holder}"
            )
        }
        3 if lengths.len() != rows => {
            format!("holds {}, and there are {rows} objects in {holder}", counted(lengths.len(), "length"))
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(message).in_file(path))
}

/// The lengths have passed [`check_lengths`].
pub(super) fn read_with_lengths(arrays: &[Array], lengths: &[usize], sink: &mut TableSink<'_, '_>) -> Result<()> {
    if arrays[0].shape.len() == 2 {
        return read_flat(arrays, lengths, sink);
    }
    for ((array, row), length) in objects(arrays).zip(lengths) {
        with_rows(array, row..row + 1, sink, |padded, sink| {
            let add = |_: &str, matrix: Matrix<'_>| sink.add(None, matrix, &array.path, Place::Whole);
            Vectors::Trimmed(padded, &[*length])
                .visit(&[format!("number {row}")], add)
                .map_err(|error| error.in_file(&array.path))
        })?;
    }
    Ok(())
}

fn objects(arrays: &[Array]) -> impl Iterator<Item = (&Array, usize)> {
    arrays.iter().flat_map(|array| (0..array.shape[0]).map(move |row| (array, row)))
}

/// An object may begin in one file and end in the next.
fn read_flat(arrays: &[Array], lengths: &[usize], sink: &mut TableSink<'_, '_>) -> Result<()> {
    let (mut file, mut start) = (0, 0);
    for &length in lengths {
        let (mut bytes, mut left, mut first) = (Cow::Borrowed(&[][..]), length, &arrays[file]);
        while left > 0 {
            let array = &arrays[file];
            let rows = left.min(array.shape[0] - start);
            if bytes.is_empty() {
                (bytes, first) = (array.rows(start..start + rows), array);
            } else if (array.shape[1], array.number()?) == (first.shape[1], first.number()?) {
                bytes.to_mut().extend_from_slice(&array.rows(start..start + rows));
            } else {
                return Err(array.error("ends an object that began with another dimension or dtype"));
            }
            left -= rows;
            (file, start) = if left > 0 { (file + 1, 0) } else { (file, start + rows) };
        }
        sink.add(None, sink.matrix(&bytes, first.number()?, first.shape[1]), &first.path, Place::Whole)?;
    }
    Ok(())
}

pub(super) fn read_masked(arrays: &[Array], masks: &[Array], sink: &mut TableSink<'_, '_>) -> Result<()> {
    if let Some(array) = arrays.iter().find(|array| array.shape.len() != 3) {
        return Err(array.error(format!("has the shape {:?}; a mask needs (objects, vectors, dimension)", array.shape)));
    }
    if let Some(mask) = masks.iter().find(|mask| !matches!(mask.shape[..], [_, _] | [_, _, 1])) {
        return Err(mask.error(format!("has the shape {:?}, and a mask is (objects, vectors)", mask.shape)));
    }
    let [wanted, found] = [arrays, masks].map(|all| all.iter().map(|array| array.shape[0]).sum::<usize>());
    if wanted != found {
        return Err(
            masks[0].error(format!("the mask is of {}, and the vectors are of {wanted}", counted(found, "object")))
        );
    }
    for ((array, row), (mask, mask_row)) in objects(arrays).zip(objects(masks)) {
        let values = mask.floats(mask_row..mask_row + 1)?;
        if let Some(value) = values.iter().find(|value| **value != 0.0 && **value != 1.0) {
            return Err(mask.error(format!("row {mask_row} holds {value}, and a mask holds only 0 and 1")));
        }
        if values.len() != array.shape[1] {
            return Err(mask.error(format!(
                "has {} entries an object, and the vectors are {}",
                values.len(),
                array.shape[1]
            )));
        }
        let keep: Vec<_> = values.iter().map(|value| *value == 1.0).collect();
        with_rows(array, row..row + 1, sink, |padded, sink| {
            sink.add(
                None,
                Matrix::from_parts(&padded.select(&keep), padded.number(), padded.dimension()),
                &array.path,
                Place::Whole,
            )
        })?;
    }
    Ok(())
}
