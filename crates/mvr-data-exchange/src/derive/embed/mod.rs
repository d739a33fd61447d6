//! From Raw to Embedded, in steps that survive a failure.
//!
//! Finished work is saved as parts, each named after its rows, in a hidden folder beside the output.

mod counts;
mod encoded;
mod imported;
mod job;
mod kept_shards;
mod local_model;
mod model;
mod options;
mod part;
mod pooled;
mod probe;
mod range;
mod reuse;
mod saved;
mod settings;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod update_tests;

pub use counts::Unseen;
pub(crate) use counts::forecast_cut_texts;
pub use encoded::Encoded;
pub(crate) use imported::REVISION;
pub(crate) use job::check_embed_paths;
pub use job::{EmbedJob, Embedded, embed};
pub(crate) use local_model::{WEIGHTS, hash_weights, record_folder};
pub use model::{CountLong, EncodeQuestions, Encoder, GivenModel, LoadModel, Model, ModelOptions, ModelRequest};
pub use options::EmbedOptions;
pub(crate) use options::LoadedModel;
pub(crate) use probe::{encode_alone, real_vectors, resembles};
pub use range::embed_range;
