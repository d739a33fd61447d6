//! The vector files of nearest-neighbour benchmarks. They have no magic bytes, so their size is the only check.
//!
//! All are little-endian.
//!
//! - `fvecs`, `ivecs` and `bvecs` have, for each vector, its dimension as an int32 and then its values.
//! - `fbin`, `f16bin`, `ibin`, `i8bin`, `u8bin` and `bin` have the count of vectors and the dimension as uint32, and
//!   then the values.
//! - A multi-vector file has one of the latter extensions. Its values follow the count of objects, the dimension, the
//!   count of vectors and each object's length, all as uint32.

use std::path::Path;

use arrow_buffer::Buffer;
use mvr_data::numbers::Dtype;

use super::array::{Array, Element, Order, ROW_PREFIX_BYTES};
use crate::paths::extension;

/// The dtypes that an extension may stand for. The file's size chooses among them.
fn dtypes_of(extension: &str) -> &'static [Dtype] {
    match extension {
        "fvecs" | "fbin" => &[Dtype::F32],
        "f16bin" => &[Dtype::F16],
        "ivecs" | "ibin" => &[Dtype::I32],
        "i8bin" => &[Dtype::I8],
        "bvecs" | "u8bin" => &[Dtype::U8],
        "bin" => &[Dtype::F32, Dtype::F16],
        _ => &[],
    }
}

pub(crate) fn is_extension(extension: &str) -> bool {
    !dtypes_of(extension).is_empty()
}

/// The uint32 at a position of the header. It is 0 past the end, which no layout fits.
fn word(bytes: &[u8], position: usize) -> usize {
    bytes.as_chunks().0.get(position).map_or(0, |word| u32::from_le_bytes(*word) as usize)
}

/// Returns the vectors and, from a multi-vector file, each object's number of them. Returns `None` if the file's size
/// fits no layout that its extension allows.
pub(crate) fn read(bytes: &Buffer, path: &Path) -> Option<(Array, Option<Array>)> {
    let extension = extension(path);
    let without_lengths = |vectors| (vectors, None);
    dtypes_of(&extension).iter().find_map(|&dtype| {
        if extension.ends_with("vecs") {
            return read_vecs(bytes, dtype, path).map(without_lengths);
        }
        // The stricter layout goes first: its lengths must add up too.
        read_multi_vector(bytes, dtype, path).or_else(|| read_matrix(bytes, dtype, path).map(without_lengths))
    })
}

fn matrix(data: Buffer, shape: [usize; 2], dtype: Dtype, order: Order, path: &Path) -> Option<Array> {
    let form = if order == Order::PrefixedRows { "vecs" } else { "big-ann binary" };
    Array::new(data, shape.into(), Element::Numeric(dtype), order, form, path).ok().filter(|_| shape[1] > 0)
}

fn read_vecs(bytes: &Buffer, dtype: Dtype, path: &Path) -> Option<Array> {
    let dimension = word(bytes, 0);
    let rows = bytes.len() / (ROW_PREFIX_BYTES + dimension * dtype.width());
    matrix(bytes.clone(), [rows, dimension], dtype, Order::PrefixedRows, path)
}

fn read_matrix(bytes: &Buffer, dtype: Dtype, path: &Path) -> Option<Array> {
    let shape = [word(bytes, 0), word(bytes, 1)];
    matrix(bytes.slice(bytes.len().min(8)), shape, dtype, Order::C, path)
}

fn read_multi_vector(bytes: &Buffer, dtype: Dtype, path: &Path) -> Option<(Array, Option<Array>)> {
    const HEADER_BYTES: usize = 12;
    let [objects, dimension, rows] = [0, 1, 2].map(|position| word(bytes, position));
    let values_start = HEADER_BYTES + 4 * objects;
    if values_start > bytes.len() {
        return None;
    }
    let vectors = matrix(bytes.slice(values_start), [rows, dimension], dtype, Order::C, path)?;
    let length_bytes = bytes.slice_with_length(HEADER_BYTES, 4 * objects);
    let total: usize = (0..objects).map(|object| word(&length_bytes, object)).sum();
    let lengths = matrix(length_bytes, [objects, 1], Dtype::U32, Order::C, path)?;
    (total == rows).then_some((vectors, Some(lengths)))
}
