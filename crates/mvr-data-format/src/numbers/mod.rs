//! Vectors as plain numbers: their types, views and conversions.

mod convert;
mod dtype;
mod geometry;
mod matrix;
mod padding;

pub use convert::{convert, widen};
pub use dtype::{Dtype, Element, Shape};
pub use geometry::{dot, is_unit, length};
pub use matrix::{Matrix, ValueFaults};
pub use padding::{length_from, mask_from, mask_size};
