//! New packages from existing ones.

mod convert;
mod copy;
mod embed;
mod merge;
mod provenance;
mod sample;
#[cfg(test)]
mod tests;

pub use convert::{ConvertOptions, convert};
pub(crate) use copy::{visit_embedded, visit_raw};
pub use embed::{EmbedJob, EmbedOptions, Encoded, embed, embed_range};
pub use merge::merge;
pub(crate) use provenance::with_provenance;
