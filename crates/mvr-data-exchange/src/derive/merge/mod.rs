//! Several packages as one: an update of the first.

mod encode;
mod job;
mod joint;
mod replaced;

pub use job::{MergeOptions, merge};
