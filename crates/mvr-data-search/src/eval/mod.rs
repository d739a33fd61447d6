//! Scores a run against judgments, as trec_eval does, or against an exact run.

mod exact;
mod measure;

use std::collections::BTreeMap;

pub use exact::evaluate_exact;
pub use measure::Measure;
use mvr_data::internal::spelling;
use mvr_data::internal::text::{counted, listed};
use mvr_data::{Error, Qrels, Result, Table};

use crate::run::{Hit, Rankings, rankings};
use measure::Judged;

/// How a run is scored.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EvalOptions {
    /// If there is none: `ndcg@10`, `recall@100`, `mrr@10` and `map`, or against an exact run `recall@10`.
    pub measures: Vec<Measure>,
    /// The least label that counts as relevant; trec_eval's `-l`. 1 by default. nDCG's gains are always the labels.
    pub min_relevance: i16,
    /// Score a judged query that the run lacks as one with no result; trec_eval's `-c`.
    pub complete: bool,
}

impl Default for EvalOptions {
    fn default() -> Self {
        Self { measures: Vec::new(), min_relevance: 1, complete: false }
    }
}

impl EvalOptions {
    fn measures_or(&self, usual: &[&str]) -> Result<Vec<Measure>> {
        if self.measures.is_empty() {
            usual.iter().map(|name| name.parse()).collect()
        } else {
            Ok(self.measures.clone())
        }
    }
}

/// A run's scores. It serialises as `eval --json` prints it.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The number of queries that the means are over.
    pub queries: usize,
    /// Each measure's mean.
    pub measures: BTreeMap<Measure, f64>,
    /// Each query's values.
    pub per_query: BTreeMap<String, BTreeMap<Measure, f64>>,
    /// What the user should know, each safe to print.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// Scores a run against judgments. The means are over the queries that are in both.
pub fn evaluate(qrels: &Qrels, run: &Table, options: &EvalOptions) -> Result<Evaluation> {
    if options.min_relevance < 0 {
        return Err(Error::invalid("the least relevant label cannot be negative"));
    }
    let measures = options.measures_or(&["ndcg@10", "recall@100", "mrr@10", "map"])?;
    over_queries(qrels, "the judgments", &rankings(run, "the run")?, options.complete, |labels, hits| {
        let judged = Judged::new(labels, hits, options.min_relevance);
        measures.iter().map(|measure| (*measure, measure.value(&judged))).collect()
    })
}

fn over_queries<Truth>(
    truths: &BTreeMap<String, Truth>,
    name: &str,
    run: &Rankings,
    complete: bool,
    mut score: impl FnMut(&Truth, &[Hit]) -> BTreeMap<Measure, f64>,
) -> Result<Evaluation> {
    let unjudged: Vec<_> = run.keys().filter(|query| !truths.contains_key(*query)).collect();
    if unjudged.len() == run.len() {
        let (in_run, in_truth) = (listed(run.keys().take(3)), listed(truths.keys().take(3)));
        let message = format!("the run and {name} have no query in common: the first are {in_run} and {in_truth}");
        return Err(Error::invalid(message));
    }
    let missing: Vec<_> = truths.keys().filter(|query| !run.contains_key(*query)).collect();
    let mut warnings = Vec::new();
    if !unjudged.is_empty() {
        let (count, some) = (counted(unjudged.len(), "query"), listed(unjudged.iter().take(5)));
        warnings.push(format!("the means leave out {count} of the run, absent from {name}, such as {some}"));
    }
    if !missing.is_empty() {
        let (count, some) = (counted(missing.len(), "query"), listed(missing.iter().take(5)));
        let outcome = if complete {
            "each counts as finding nothing".to_owned()
        } else {
            format!("the means leave them out without {}", spelling::switch("complete"))
        };
        warnings.push(format!("the run lacks {count} of {name}, such as {some}; {outcome}"));
    }

    let mut per_query = BTreeMap::new();
    for (query, truth) in truths {
        if let Some(hits) = run.get(query).map(Vec::as_slice).or(complete.then_some(&[])) {
            per_query.insert(query.clone(), score(truth, hits));
        }
    }
    let (queries, mut measures) = (per_query.len(), BTreeMap::new());
    for (measure, value) in per_query.values().flatten() {
        *measures.entry(*measure).or_insert(0.0) += value;
    }
    measures.values_mut().for_each(|sum| *sum /= queries as f64);
    Ok(Evaluation { queries, measures, per_query, warnings })
}
