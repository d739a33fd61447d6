//! A package as one `.tar.zst` file.

mod limit;
mod pack;
mod progress_reader;
#[cfg(test)]
mod tests;
mod unpack;

pub use pack::{PackOptions, pack};
pub use unpack::unpack;
