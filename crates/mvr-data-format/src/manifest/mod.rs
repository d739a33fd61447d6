//! `manifest.json`: what a package says about itself.

mod keys;
mod parsed;
#[cfg(test)]
mod tests;
mod vector;

pub use parsed::{Manifest, PackageKind};
pub use vector::VectorConfig;
