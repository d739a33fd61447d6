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
mod kernel;
#[cfg(target_arch = "aarch64")]
mod neon;
mod objects;
mod queries;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use kernel::Kernel;
use mvr_data::progress;
use mvr_data::{Matrix, Result};
pub(crate) use objects::Int8Scratch;
use objects::RoundedObject;
use queries::{RoundedBlock, RoundedQuery};

use super::rounded_up;
use crate::maxsim::{Space, query_blocks};

/// Some queries, ready to bound objects' scores.
pub(crate) struct Int8Filter {
    kernel: &'static Kernel,
    space: Space,
    blocks: Vec<RoundedBlock>,
}

impl Int8Filter {
    pub(crate) fn new(kernel: &'static Kernel, space: &Space, queries: &[Matrix<'_>]) -> Self {
        let blocks = query_blocks(queries).into_iter().map(|block| RoundedBlock::new(kernel, space, &queries[block]));
        Self { kernel, space: space.clone(), blocks: blocks.collect() }
    }

    /// Fills `bounds`, by object and then by query, for a group of stored objects that fits the cache.
    pub(crate) fn bound(&self, stored: &[Matrix<'_>], scratch: &mut Int8Scratch, bounds: &mut [f32]) -> Result<()> {
        let query_count = bounds.len() / stored.len();
        let (objects, vectors) = scratch.round(self.kernel, &self.space, stored);
        let mut best = Vec::new();
        let mut first_query = 0;
        for block in &self.blocks {
            progress::check_cancelled()?;
            self.kernel.best_products(&block.panels, &vectors, &mut best);
            let best_by_object = best.chunks_exact(block.panels.lanes());
            for ((object, best), bounds) in objects.iter().zip(best_by_object).zip(bounds.chunks_mut(query_count)) {
                for (query, bound) in block.queries.iter().zip(&mut bounds[first_query..]) {
                    *bound = match (query, object) {
                        (Some(query), Some(object)) => upper_bound(query, object, &best[query.lanes.clone()]),
                        _ => f32::INFINITY,
                    };
                }
            }
            first_query += block.queries.len();
        }
        Ok(())
    }
}

/// `best` has the largest Q·D for each of the query's vectors.
fn upper_bound(query: &RoundedQuery, object: &RoundedObject, best: &[i32]) -> f32 {
    let products: i64 = best.iter().map(|&product| i64::from(product)).sum();
    let estimate = query.step * object.step * products as f64;
    rounded_up(estimate + query.magnitude * object.value_error + query.error * object.longest)
}
