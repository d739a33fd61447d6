//! From a package to the files that other tools read.

mod beir;
mod job;
mod judgments;
mod npy;
mod parquet;
#[cfg(test)]
mod tests;
mod tokens;

pub use job::{ExportFormat, ExportOptions, export};
