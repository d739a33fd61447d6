//! What an encoding implements.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;

use arrow_array::RecordBatch;
use arrow_buffer::MutableBuffer;
use arrow_schema::SchemaRef;
use serde_json::{Map, Value};

use super::{CoarseQuantizer, ObjectValues, TrainingSet};
use crate::error::Result;
use crate::numbers::{Matrix, Shape};

/// An encoding's parameters for one table, as the manifest stores them. The key `name` is taken.
pub type Parameters = Map<String, Value>;

/// A way to store each vector as a code of fixed width. A value of the type encodes and decodes one table.
///
/// A code may depend on its object's earlier vectors, so every method takes whole objects. Equal input must give equal
/// bytes on any machine.
pub trait Encoding: Debug + Send + Sync + RefUnwindSafe + 'static {
    /// What jobs need to know of the encoding besides its parameters.
    fn traits() -> Traits
    where
        Self: Sized;

    /// How vectors of `dimension` values are stored. It refuses parameters or a dimension that cannot be used.
    fn layout(dimension: usize, parameters: &Parameters) -> Result<Layout>
    where
        Self: Sized;

    /// Chooses the parameters and the codebook for a table. Its memory must not grow with the table.
    ///
    /// `chosen` are the parameters that the user has set. It uses the pool of threads that it runs on, if any.
    fn train(objects: &mut dyn TrainingSet, chosen: &Parameters) -> Result<Trained>
    where
        Self: Sized;

    /// Prepares to encode and decode. [`Self::layout`] has accepted the parameters, and the codebook has the schema
    /// that it named. The codebook's values may be damaged.
    fn load(dimension: usize, trained: &Trained) -> Result<Self>
    where
        Self: Sized;

    /// Appends the codes of some objects, whose values are finite. No object's codes depend on another object.
    fn encode(&self, objects: &[ObjectValues<'_>], codes: &mut MutableBuffer) -> Result<()>;

    /// Fills `values` with what one object's `codes` stand for. A code that the codebook lacks is an error.
    fn decode(&self, codes: Matrix<'_>, values: &mut [f32]) -> Result<()>;

    /// How search can take the codes as 8-bit integers. By default it cannot, and decodes them.
    fn as_integers(&self) -> Option<Integers> {
        None
    }

    /// The centroids, if each code starts with a centroid's number in two bytes. An index of vectors then takes both.
    fn coarse_quantizer(&self) -> Option<&CoarseQuantizer> {
        None
    }
}

/// What is true of an encoding for every table.
#[derive(Debug, Clone, Copy, Default)]
pub struct Traits {
    /// The names of the encoding's parameters.
    pub parameters: &'static [&'static str],
    /// Whether format version 1 can describe a package whose two tables both have the encoding.
    pub is_in_version_1: bool,
    /// Whether each code is one value, rounded. Then a vector of zero codes is zeros, and a conversion reports the
    /// largest rounding error.
    pub is_rounding: bool,
    /// Whether training and encoding gain from the objects' token IDs.
    pub uses_token_ids: bool,
    /// Whether encoding is much quicker with thousands of vectors at once.
    pub encodes_in_bulk: bool,
}

/// The files of an encoded table.
#[derive(Debug, Clone, PartialEq)]
pub struct Layout {
    /// The dtype and width of one vector's code.
    pub code: Shape,
    /// The schema of the table's codebook, if it has one.
    pub codebook: Option<SchemaRef>,
}

/// What training has chosen for a table.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trained {
    /// The parameters, which go into the manifest.
    pub parameters: Parameters,
    /// The codebook, which is stored as a side table.
    pub codebook: Option<RecordBatch>,
}

/// Codes that search's 8-bit kernels take without decoding them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Integers {
    /// Each value is an int8 times this scale.
    Scaled(f32),
    /// Each byte holds eight values, the first in its highest bit. A set bit is +1, and a clear one -1.
    SignBits,
}
