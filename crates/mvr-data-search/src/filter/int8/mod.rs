//! Upper bounds from 8-bit copies of the vectors.
//!
//! A query's vectors q are rounded to s·Q and an object's vectors d to t·D, where Q and D hold integers. Then
//!
//! ```text
//! q·d  =  s·t·(Q·D)  +  s·Q·(d − t·D)  +  (q − s·Q)·d
//!      ≤  s·t·(Q·D)  +  s·‖Q‖₁·e       +  |q − s·Q|·R
//! ```
//!
//! by Hölder's and Cauchy and Schwarz's inequalities, where e is the largest rounding error of any of the object's
//! values and R the length of its longest vector. The float32 kernel adds at most `float32_error`·|q|·R. Only the first
//! term depends on which of the object's vectors d is, so the best match is bounded through the largest Q·D, which the
//! kernel finds exactly. The sum over the query's vectors bounds the score.

mod choice;
mod filter;
mod kernel;
#[cfg(target_arch = "aarch64")]
mod neon;
mod objects;
mod products;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use filter::Int8Filter;
pub(crate) use kernel::Kernel;
pub(crate) use objects::Int8Scratch;
pub(crate) use products::{LANES, Products};
