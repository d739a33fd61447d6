//! Vectors from arrays, sets of arrays and tables.
//!
//! `read` gives each file to one of three readers: `arrays` cuts arrays into objects, `bundles` finds the arrays in npz
//! and safetensors files, and `tables` reads a column. Each object then goes to the `sink`, which takes its ID from
//! `ids` and its tokens from `tokens`, and stores it in the `destination`.

mod arrays;
mod bundles;
mod cells;
mod destination;
mod ids;
mod job;
mod lengths;
mod options;
mod padding;
mod read;
mod sink;
mod tables;
#[cfg(test)]
mod tests;
mod tokens;

pub use job::import_vectors;
pub use options::{VectorFiles, VectorSet};
