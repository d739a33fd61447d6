//! Upper bounds on scores, from cheap low-precision copies of the vectors.
//!
//! A bound is never below the score that the float32 kernel gives, rounding included. So an object whose bound is below
//! the k-th best score can be left out, and the result is the same bit for bit. Where nothing can be proven, as for an
//! object that holds NaN, the bound is infinite and the float32 kernel decides.

mod bounds;
mod device;
mod extent;
mod half;
mod int8;
#[cfg(test)]
mod poor_device;
#[cfg(test)]
mod tests;

pub(crate) use bounds::what_has_no_bound;
pub(crate) use device::Device;
pub use device::{DeviceLibrary, DevicePair, DeviceScorer, HalfQueries};
pub(crate) use half::{BoundedPair, HalfFilter, HalfObjects};
pub(crate) use int8::{Int8Filter, Int8Scratch, Kernel, LANES, Products};
#[cfg(test)]
pub(crate) use poor_device::PoorDevice;
