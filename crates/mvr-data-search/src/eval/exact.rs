//! The recall of an approximate run.

use std::collections::HashSet;

use mvr_data::internal::text::counted;
use mvr_data::{Error, Result, Table};

use super::{EvalOptions, Evaluation, over_queries};
use crate::run::{Hit, rankings};

/// Scores a run by the share of an exact run's top k that its own top k holds.
///
/// Any object that ties with the exact run's k-th counts as found, so the exact run should be deeper than k.
pub fn evaluate_exact(exact: &Table, run: &Table, options: &EvalOptions) -> Result<Evaluation> {
    let depths = options.measures_or(&["recall@10"])?.into_iter().map(|measure| {
        let refusal = || Error::invalid(format!("against an exact run the only measure is recall@K, not {measure}"));
        Ok((measure, measure.recall_depth().ok_or_else(refusal)?))
    });
    let depths = depths.collect::<Result<Vec<_>>>()?;
    let deepest = depths.iter().map(|(_, depth)| *depth).max().unwrap_or(0);
    let (exact, run, mut shallow) = (rankings(exact, "the exact run")?, rankings(run, "the run")?, 0);
    let mut evaluation = over_queries(&exact, "the exact run", &run, options.complete, |exact, hits| {
        shallow += usize::from(exact.len() < deepest.min(hits.len()));
        depths.iter().map(|&(measure, depth)| (measure, recall(exact, hits, depth))).collect()
    })?;
    if shallow > 0 {
        let queries = counted(shallow, "query");
        evaluation.warnings.push(format!(
            "the exact run has fewer than {deepest} results for {queries}, so recall there is of those alone; \
             search again with a larger k"
        ));
    }
    Ok(evaluation)
}

fn recall(exact: &[Hit], hits: &[Hit], depth: usize) -> f64 {
    let wanted = depth.min(exact.len());
    let tied_or_better = exact.iter().take_while(|hit| hit.score >= exact[wanted - 1].score);
    let counting: HashSet<_> = tied_or_better.map(|hit| &hit.object_id).collect();
    hits.iter().take(depth).filter(|hit| counting.contains(&hit.object_id)).count() as f64 / wanted as f64
}
