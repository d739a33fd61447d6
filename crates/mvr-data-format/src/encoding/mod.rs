//! How a table's stored values stand for its vectors.
//!
//! An [`Encoding`] is the algorithm, and a [`Quantization`] its entry in the registry. A [`TableEncoding`] is what a
//! manifest says of one table. With the table's codebook, if it has one, that gives a [`Codec`].
//!
//! To add an encoding, implement [`Encoding`] in a file of this folder, and list it in [`Quantization::ALL`].

pub(crate) mod coarse;
mod codec;
mod int8;
mod objects;
mod registry;
mod residual;
mod sign_bits;
mod table;
mod traits;

pub use coarse::CoarseQuantizer;
pub use codec::Codec;
pub use objects::{ObjectValues, TrainingSet, VisitObject};
pub use registry::Quantization;
pub use table::TableEncoding;
pub use traits::{Encoding, Integers, Layout, Parameters, Trained, Traits};
