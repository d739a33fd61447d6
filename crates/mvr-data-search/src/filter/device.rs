//! What a search asks of a library that computes on a GPU.

use half::f16;
use mvr_data::Result;

/// A library that computes MaxSim on devices, which have names such as `cuda:1`.
pub trait DeviceLibrary: Sync {
    /// Refuses a device that cannot be used. If it will be slower than it could be at this dimension, says why.
    fn check(&self, device: &str, dimension: usize) -> Result<Option<String>>;

    /// Puts queries on a device.
    fn scorer(&self, device: &str, queries: HalfQueries) -> Result<Box<dyn DeviceScorer + '_>>;
}

/// Queries in half precision, each of which has at least one vector.
#[derive(Debug, Clone)]
pub struct HalfQueries {
    /// One vector after another.
    pub values: Vec<f16>,
    /// The values in one vector.
    pub dimension: usize,
    /// How many vectors each query has.
    pub lengths: Vec<i64>,
    /// How far each query's scores on the device may be from the true ones. It may be infinite.
    pub errors: Vec<f32>,
}

/// Scores one window of objects after another for some queries. It adds in float32.
///
/// For each window, the methods are called in order. The next window's room is filled before this one is finished, so
/// that neither the device nor the processor waits for the other.
pub trait DeviceScorer {
    /// Memory that the device reads quickly, for the values of this many vectors.
    fn room(&mut self, vectors: usize) -> Result<&mut [f16]>;

    /// Starts to score the objects in the last room, which lie there longest first.
    ///
    /// Each has a number of vectors, which is at least one, and a scale, which is positive and may be infinite.
    fn start(&mut self, lengths: Vec<i64>, scales: Vec<f32>) -> Result<()>;

    /// Waits for the scores, and gives the pairs whose upper bound is not below their query's floor.
    ///
    /// A pair's bounds are its score, plus or minus the query's error, times the object's scale. If the lower bounds of
    /// `depth` objects are higher than a floor, the least of them may take its place.
    fn finish(&mut self, floors: Vec<f32>, depth: usize) -> Result<Vec<DevicePair>>;
}

/// An object and a query, by position, and the score that the device found for their halves.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct DevicePair {
    pub object: usize,
    pub query: usize,
    pub score: f32,
}

/// A device that has been checked, and its library.
#[derive(Clone, Copy)]
pub(crate) struct Device<'a> {
    pub(crate) name: &'a str,
    pub(crate) library: &'a dyn DeviceLibrary,
}
