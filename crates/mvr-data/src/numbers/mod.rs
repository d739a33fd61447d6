//! Vectors as plain numbers: their types, views and conversions.

mod convert;
mod matrix;
mod number;
mod padding;

pub use convert::{convert, widen};
pub use matrix::{Matrix, ValueFaults};
pub use number::{Element, Number};
pub use padding::{length_from, mask_from, mask_size};
