//! Vectors in another form: decoded, shortened, pooled, and then rounded or quantised.

mod change;
mod chunk;
mod loss;
mod plan;
mod price;
mod recoder;
mod source;
#[cfg(test)]
mod tests;

pub use price::Top10Kept;
pub(super) use recoder::{Recoded, Recoder};
