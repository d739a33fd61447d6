//! Search through the index of vectors.
//!
//! The index gives each object an *estimate* of its score. Objects then get their exact scores in rounds, the best
//! estimates first. The errors of the estimates so far, and how early the best objects came, say how unlikely it is
//! that a later one belongs in the top k. That measure is the *effort*, and a search ends when it is high enough. So a
//! query without a clear answer scores more objects than an easy one.
//!
//! Building the index measures which recall each effort gives.

mod calibrate;
mod effort;
mod estimate;
mod probes;
mod promise;
mod queue;
mod rounds;
mod scan;
#[cfg(test)]
mod tests;
mod trials;

pub use calibrate::measure_recall;
pub(super) use promise::Promise;
pub use promise::{ExpectedRecall, note_on_weak_index};
