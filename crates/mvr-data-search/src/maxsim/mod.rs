//! MaxSim scores of objects for queries.

mod block;
mod groups;
mod halves;
mod kernel;
mod metric;
mod objects;
mod real;
#[cfg(test)]
mod tests;

pub(crate) use block::{QueryBlock, query_values};
pub(crate) use groups::{PANEL_VECTORS, object_groups, query_blocks, split_by_size};
pub use metric::Metric;
pub(crate) use objects::{ObjectScratch, Objects, Space};
pub(crate) use real::Real;
