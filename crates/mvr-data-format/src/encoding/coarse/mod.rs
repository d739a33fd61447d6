//! The centroids that the residual encoding and the index of vectors share.
//!
//! ```text
//! direction  ≈  mean + step·centroid + context
//! ```
//!
//! A token vector is much like other vectors of its token, which the centroid stands for, and is coloured by the text
//! around it. That colour, the *context*, is taken out before clustering, so few centroids serve all objects.

mod directions;
mod quantizer;
mod rare_tokens;
mod sample;
mod token_sums;
mod train;

pub(crate) use directions::{STORABLE, push_direction, storable_length};
pub(crate) use quantizer::Centring;
pub use quantizer::CoarseQuantizer;
pub(crate) use sample::Sample;
pub(crate) use train::{Room, finest_step, in_steps};
