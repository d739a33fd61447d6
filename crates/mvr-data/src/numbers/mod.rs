//! Vectors as plain numbers: their types, views and conversions.

mod convert;
mod matrix;
mod number;

pub use convert::{convert, widen};
pub use matrix::{Matrix, ValueFaults};
pub use number::{Element, Number};
