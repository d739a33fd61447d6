//! MaxSim scores of objects for queries.

mod block;
mod kernel;
mod metric;
mod peak;
mod real;
#[cfg(test)]
mod tests;

pub(crate) use block::{Objects, QueryBlock};
pub use metric::Metric;
pub use peak::peak_flops;
pub(crate) use real::{Real, fits_float32};
