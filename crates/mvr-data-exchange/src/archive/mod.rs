//! A package as one `.tar.zst` file.

mod pack;
mod unpack;

pub use pack::{PackOptions, pack};
pub use unpack::unpack;
