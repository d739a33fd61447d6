//! The staged writer.

mod adopt;
mod append;
mod component;
mod folder;
mod normalise;
mod options;
mod payloads;
mod pending;
mod publish;
mod sealer;
mod staging;
mod vectors;
mod writer;

pub(crate) use component::Content;
pub use component::NewComponent;
pub use normalise::{NestedVectors, flatten, normalise, text_column};
pub use options::{Compression, JudgmentOptions, WriterOptions};
pub(crate) use payloads::Payload;
pub use staging::{Staging, sibling_name};
pub use vectors::Vectors;
pub(crate) use writer::{Ticket, Writer};
