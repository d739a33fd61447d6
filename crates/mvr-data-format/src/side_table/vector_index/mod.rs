//! The index of vectors, in `extras/vector-index`. docs/format.md specifies the files.
//!
//! It describes each vector of `base` roughly, through its centroid and its object:
//!
//! ```text
//! vector  ≈  scale · (length·(mean + step·centroid) + context)
//! ```
//!
//! The length is the centroid's, and the scale and the context are the object's. For a cosine, both the scale and the
//! length count as 1.

mod builder;
mod files;
mod forget;
mod head;
mod recall;
mod segment;
mod sketch;

pub use builder::IndexBuilder;
pub use files::{IndexFile, VECTOR_INDEX};
pub use head::Head;
pub use recall::{MeasuredRecall, QuerySource};
pub use segment::Segment;
pub use sketch::{Sketch, Sketcher, StoredObject};
