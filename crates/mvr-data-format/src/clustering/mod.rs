//! k-means for many vectors and many centroids.
//!
//! Equal input gives equal bits on any machine and any number of threads: each distance is one chain of fused
//! multiply-adds, sums are made in the order of the input, and what is random comes from a hash.

mod kmeans;
mod means;
mod nearest;
mod panels;

pub use kmeans::{Points, find_centroids, scrambled};
pub(crate) use means::Means;
pub use nearest::{CentroidIndex, Centroids, Nearest};
pub(crate) use panels::sort_key;
