//! A package as one `.tar.zst` file.

mod pack;
#[cfg(test)]
mod tests;
mod unpack;

pub use pack::{PackOptions, pack};
pub use unpack::unpack;
