//! From upper bounds to the exact top k: scores only the objects that their bounds cannot rule out.

use mvr_data::text::quoted;
use mvr_data::{Error, ErrorKind, Result};
use rayon::prelude::*;

use super::pass::{Pass, Scratch};
use super::top_k::TopK;
use super::window::{ITEMS_PER_TASK, Object};
use crate::maxsim::Real;

/// One task finds the cutoffs of this many queries, whose bounds for an object share a cache line.
const QUERIES_PER_TASK: usize = 16;

/// Offers each query the objects that may be in its top k. Returns how many pairs were scored.
///
/// `bounds` go by object and then by query. Each query first takes its most promising objects, since their scores
/// raise the threshold that the others must reach. A bound that equals the threshold reaches it, as IDs break ties.
pub(super) fn rescore<T: Real>(pass: &Pass<'_, T>, objects: &[Object<'_>], bounds: &[f32]) -> Result<usize> {
    let cutoffs = promising_cutoffs(pass.top_ks, bounds);
    let promising = score_where(pass, objects, bounds, |query, bound| bound >= cutoffs[query])?;
    let thresholds: Vec<_> = pass.top_ks.iter().map(TopK::threshold).collect();
    let is_left = |query: usize, bound| bound < cutoffs[query] && bound >= thresholds[query];
    Ok(promising + score_where(pass, objects, bounds, is_left)?)
}

/// For each query, the bound that just enough objects reach to fill its top k, or its threshold if that is higher.
fn promising_cutoffs(top_ks: &[TopK], bounds: &[f32]) -> Vec<f64> {
    let cutoffs_of = |(task, some_top_ks): (usize, &[TopK])| {
        let thresholds: Vec<_> = some_top_ks.iter().map(TopK::threshold).collect();
        let mut reaching = vec![Vec::new(); thresholds.len()];
        for of_object in bounds.chunks_exact(top_ks.len()) {
            for (query, &bound) in of_object[task * QUERIES_PER_TASK..][..thresholds.len()].iter().enumerate() {
                if f64::from(bound) >= thresholds[query] {
                    reaching[query].push(bound);
                }
            }
        }
        let mut cutoffs = thresholds;
        for ((cutoff, reaching), top_k) in cutoffs.iter_mut().zip(&mut reaching).zip(some_top_ks) {
            if reaching.len() > top_k.offers_to_fill() {
                let last = top_k.offers_to_fill() - 1;
                let (_, bound, _) = reaching.select_nth_unstable_by(last, |left, right| right.total_cmp(left));
                *cutoff = f64::from(*bound);
            }
        }
        cutoffs
    };
    top_ks.par_chunks(QUERIES_PER_TASK).enumerate().flat_map_iter(cutoffs_of).collect()
}

/// Scores and offers the pairs for which `is_wanted(query, bound)` holds, and counts them.
fn score_where<T: Real>(
    pass: &Pass<'_, T>,
    objects: &[Object<'_>],
    bounds: &[f32],
    is_wanted: impl Fn(usize, f64) -> bool + Sync,
) -> Result<usize> {
    let score_object = |scratch: &mut Scratch<T>, (object, bounds): (&Object<'_>, &[f32])| {
        let queries: Vec<_> = (0..bounds.len()).filter(|&query| is_wanted(query, bounds[query].into())).collect();
        let scores = pass.search_one(object, &queries, scratch)?;
        // The bounds are proven, but a fault in a kernel must not pass unseen.
        if queries.iter().zip(scores).any(|(&query, score)| score > bounds[query].into()) {
            let message = format!("object {} scores above its low-precision bound", quoted(object.id));
            return Err(Error::new(ErrorKind::Internal, message));
        }
        Ok(queries.len())
    };
    let objects_with_bounds = objects.par_iter().zip(bounds.par_chunks(pass.queries.len()));
    objects_with_bounds.with_max_len(ITEMS_PER_TASK).map_init(Scratch::default, score_object).sum()
}
