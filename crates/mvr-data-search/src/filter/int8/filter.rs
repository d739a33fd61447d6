//! Bounds for groups of objects, from the formula at the top of this module.

use mvr_data::{Matrix, Result, progress};

use super::kernel::Kernel;
use super::objects::{Int8Scratch, RoundedObject};
use super::queries::{RoundedBlock, RoundedQuery};
use crate::filter::bounds::rounded_up;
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
