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
mod vectors;
mod writer;

pub(crate) use component::Content;
pub use component::NewComponent;
pub(crate) use normalise::normalise;
pub use normalise::{NestedVectors, flatten, text_column};
pub use options::{JudgmentOptions, WriterOptions};
pub(crate) use payloads::Payload;
pub use vectors::Vectors;
pub(crate) use writer::{Ticket, Writer};
