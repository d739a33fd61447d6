//! The vector files of nearest-neighbour benchmarks. They have no mark, so each is checked against its own size.
//!
//! | Extension | Layout, little-endian |
//! |---|---|
//! | `fvecs`, `ivecs`, `bvecs` | For each vector: its dimension as an int32, then its values |
//! | `fbin`, `f16bin`, `ibin`, `i8bin`, `u8bin`, `bin` | The vectors and the dimension as uint32, then the values |
//! | The same, with several vectors an object | The objects, the dimension, the vectors and each object's length as uint32, then the values |

use std::path::Path;

use arrow_buffer::Buffer;
use mvr_data::numbers::Dtype;
use mvr_data::{Error, Result};

use super::array::{Array, Element, Order, ROW_PREFIX_BYTES};
use crate::Source;
use crate::paths::extension;

/// The types of value that an extension may stand for. The file's size chooses among them.
fn numbers_of(extension: &str) -> &'static [Dtype] {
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
    !numbers_of(extension).is_empty()
}

/// The uint32 at a position of the header. It is 0 past the end, which no layout fits.
fn word(bytes: &[u8], position: usize) -> usize {
    bytes.as_chunks().0.get(position).map_or(0, |word| u32::from_le_bytes(*word) as usize)
}

/// `otherwise` describes a `.bin` file that fits no layout, since many programs use that extension.
pub fn read(bytes: Buffer, path: &Path, otherwise: String) -> Result<Source<'static>> {
    let extension = extension(path);
    for &number in numbers_of(&extension) {
        let found = if extension.ends_with("vecs") {
            read_vecs(&bytes, number, path)
        } else {
            // The stricter layout goes first: its lengths must add up too.
            read_multi_vector(&bytes, number, path).or_else(|| read_matrix(&bytes, number, path))
        };
        if let Some(source) = found {
            return Ok(source);
        }
    }
    let cause = format!("its size, {} bytes, does not fit the counts at its start", bytes.len());
    if extension == "bin" {
        let advice = "8-bit vectors must be named .i8bin or .u8bin";
        return Ok(Source::Unreadable(format!("{otherwise} (as big-ann's .bin, {cause}; {advice})")));
    }
    Err(Error::invalid(format!("is cut short, or is not {extension}: {cause}")))
}

fn matrix(data: Buffer, shape: [usize; 2], number: Dtype, order: Order, path: &Path) -> Option<Array> {
    let form = if order == Order::PrefixedRows { "vecs" } else { "big-ann binary" };
    Array::new(data, shape.into(), Element::Numeric(number), order, form, path).ok().filter(|_| shape[1] > 0)
}

fn read_vecs(bytes: &Buffer, number: Dtype, path: &Path) -> Option<Source<'static>> {
    let dimension = word(bytes, 0);
    let rows = bytes.len() / (ROW_PREFIX_BYTES + dimension * number.width());
    matrix(bytes.clone(), [rows, dimension], number, Order::PrefixedRows, path).map(Source::Array)
}

fn read_matrix(bytes: &Buffer, number: Dtype, path: &Path) -> Option<Source<'static>> {
    let shape = [word(bytes, 0), word(bytes, 1)];
    matrix(bytes.slice(bytes.len().min(8)), shape, number, Order::C, path).map(Source::Array)
}

fn read_multi_vector(bytes: &Buffer, number: Dtype, path: &Path) -> Option<Source<'static>> {
    const HEADER_BYTES: usize = 12;
    let [objects, dimension, rows] = [0, 1, 2].map(|position| word(bytes, position));
    let values_start = HEADER_BYTES + 4 * objects;
    if values_start > bytes.len() {
        return None;
    }
    let vectors = matrix(bytes.slice(values_start), [rows, dimension], number, Order::C, path)?;
    let length_bytes = bytes.slice_with_length(HEADER_BYTES, 4 * objects);
    let total: usize = (0..objects).map(|object| word(&length_bytes, object)).sum();
    let lengths = matrix(length_bytes, [objects, 1], Dtype::U32, Order::C, path)?;
    (total == rows).then_some(Source::ArrayWithLengths { vectors, lengths })
}
