//! New packages from existing ones.

mod convert;
mod copy;
#[cfg(test)]
mod doubt_tests;
mod drift;
mod embed;
mod id_list;
mod merge;
mod provenance;
mod recode;
mod sample;
#[cfg(test)]
mod sample_tests;
#[cfg(test)]
mod tests;
mod transform;

pub use convert::{ConvertOptions, Converted, convert};
pub(crate) use copy::{visit_embedded, visit_raw, visit_with_tokens};
pub use embed::{
    EmbedJob, EmbedOptions, Embedded, Encoded, LoadedModel, Unseen, check_embed_paths, embed, embed_range,
    forecast_cut_texts,
};
pub use merge::{MergeOptions, merge};
pub use recode::Quantization;
pub use transform::{TransformOptions, transform};
