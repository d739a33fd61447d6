//! Scores a run against judgments, as trec_eval does, or against an exact run.

mod exact;
mod measure;
mod near_miss;

use std::collections::BTreeMap;

pub use exact::evaluate_exact;
pub use measure::Measure;
use mvr_data::internal::spelling;
use mvr_data::internal::text::{counted, listed};
use mvr_data::{Error, Qrels, Result, Table};

use crate::run::{Hit, Rankings, rankings};
use measure::LabelledRanking;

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

pub(crate) const DEFAULT_MEASURES: [&str; 4] = ["ndcg@10", "recall@100", "mrr@10", "map"];

impl EvalOptions {
    fn measures_or(&self, defaults: &[&str]) -> Result<Vec<Measure>> {
        if self.measures.is_empty() {
            defaults.iter().map(|name| name.parse()).collect()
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
    let measures = options.measures_or(&DEFAULT_MEASURES)?;
    let mut spelling_warning = None;
    let run = rankings(run, "the run")?;
    let mut evaluation = over_queries(qrels, "the judgments", &run, options.complete, |labels, hits| {
        if spelling_warning.is_none() {
            spelling_warning = near_miss::find(labels, hits);
        }
        let ranking = LabelledRanking::new(labels, hits, options.min_relevance);
        measures.iter().map(|measure| (*measure, measure.value(&ranking))).collect()
    })?;
    evaluation.warnings.extend(spelling_warning);
    Ok(evaluation)
}

/// Calls `score` with each query's truth and hits, and averages the values. `name` is what messages call `truths`.
fn over_queries<Truth>(
    truths: &BTreeMap<String, Truth>,
    name: &str,
    run: &Rankings,
    complete: bool,
    mut score: impl FnMut(&Truth, &[Hit]) -> BTreeMap<Measure, f64>,
) -> Result<Evaluation> {
    let unjudged: Vec<_> = run.keys().filter(|query| !truths.contains_key(*query)).collect();
    if unjudged.len() == run.len() {
        let in_run = listed(run.keys().take(3));
        let in_truth = listed(truths.keys().take(3));
        let message = format!("the run and {name} have no query in common: the first are {in_run} and {in_truth}");
        return Err(Error::invalid(message));
    }
    let missing: Vec<_> = truths.keys().filter(|query| !run.contains_key(*query)).collect();
    let mut warnings = Vec::new();
    if !unjudged.is_empty() {
        let count = counted(unjudged.len(), "query");
        let examples = listed(unjudged.iter().take(5));
        warnings.push(format!("the means leave out {count} of the run, absent from {name}, such as {examples}"));
    }
    if !missing.is_empty() {
        let count = counted(missing.len(), "query");
        let examples = listed(missing.iter().take(5));
        let outcome = if complete {
            "each counts as finding nothing".to_owned()
        } else {
            format!("without {}, the means leave them out", spelling::switch("complete"))
        };
        warnings.push(format!("the run lacks {count} of {name}, such as {examples}; {outcome}"));
    }

    let mut per_query = BTreeMap::new();
    for (query, truth) in truths {
        let hits = match run.get(query) {
            Some(hits) => hits.as_slice(),
            None if complete => &[],
            None => continue,
        };
        per_query.insert(query.clone(), score(truth, hits));
    }
    let queries = per_query.len();
    let mut measures = BTreeMap::new();
    for (measure, value) in per_query.values().flatten() {
        *measures.entry(*measure).or_insert(0.0) += value;
    }
    for sum in measures.values_mut() {
        *sum /= queries as f64;
    }
    Ok(Evaluation { queries, measures, per_query, warnings })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::run_of;

    fn mrr(relevant: &[(&str, &str)], run: &[(&str, &str, f64)], complete: bool) -> Result<(f64, Evaluation)> {
        let qrels = relevant.iter().map(|&(query, object)| (query.into(), [(object.into(), 1)].into())).collect();
        let measure = "mrr".parse()?;
        let options = EvalOptions { measures: vec![measure], complete, ..Default::default() };
        let evaluation = evaluate(&qrels, &run_of(run), &options)?;
        Ok((evaluation.measures[&measure], evaluation))
    }

    #[test]
    fn rows_are_ranked_by_score_and_ties_by_id_descending_as_bytes() {
        let run = [("q", "10", 0.0), ("q", "low", -1.0), ("q", "9", -0.0), ("q", "0", 2.0)];
        for (object, rank) in [("0", 1.0), ("9", 2.0), ("10", 3.0), ("low", 4.0)] {
            assert_eq!(mrr(&[("q", object)], &run, false).unwrap().0, 1.0 / rank);
        }
    }

    #[test]
    fn means_are_over_shared_queries_unless_complete() {
        let relevant = [("q1", "a"), ("q2", "a"), ("missing", "a")];
        let run = [("q1", "a", 1.0), ("q2", "b", 2.0), ("q2", "a", 1.0), ("unjudged", "a", 1.0)];
        for (complete, queries, expected) in [(false, 2, 0.75), (true, 3, 0.5)] {
            let (mean, evaluation) = mrr(&relevant, &run, complete).unwrap();
            assert_eq!(mean, expected);
            assert_eq!(evaluation.queries, queries);
            assert_eq!(evaluation.warnings.len(), 2);
        }
    }

    #[test]
    fn the_options_reach_the_measures() {
        let qrels = Qrels::from([("q".into(), [("a".into(), 1), ("b".into(), 2)].into())]);
        let run = run_of(&[("q", "a", 2.0), ("q", "b", 1.0)]);
        let strict = EvalOptions { min_relevance: 2, ..Default::default() };
        let measures = evaluate(&qrels, &run, &strict).unwrap().measures;
        assert_eq!(
            measures.keys().map(Measure::to_string).collect::<Vec<_>>(),
            ["ndcg@10", "recall@100", "mrr@10", "map"]
        );
        assert_eq!(measures[&"map".parse().unwrap()], 0.5);
        assert!(evaluate(&qrels, &run, &EvalOptions { min_relevance: -1, ..strict }).is_err());
    }

    #[test]
    fn an_id_that_misses_its_judgment_by_spelling_gets_a_warning() {
        for (judged, found) in [("a", " a"), ("a ", "a"), ("10", "10.0")] {
            let (mean, evaluation) = mrr(&[("q", judged)], &[("q", found, 1.0)], false).unwrap();
            assert_eq!(mean, 0.0);
            assert!(evaluation.warnings[0].contains(&format!("{found:?} and the judged {judged:?}")));
        }
        let both = [("q", "10", 2.0), ("q", "10.0", 1.0)];
        assert!(mrr(&[("q", "10")], &both, false).unwrap().1.warnings.is_empty());
    }

    #[test]
    fn a_run_that_cannot_be_scored_is_refused() {
        let refusal = |run: &[(&str, &str, f64)]| mrr(&[("q", "a")], run, false).unwrap_err().to_string();
        assert!(refusal(&[("q", "a", 1.0), ("q", "a", 2.0)]).contains("twice"));
        assert!(refusal(&[("q", "a", f64::NAN)]).contains("has no score"));
        assert!(refusal(&[("other", "a", 1.0)]).contains("no query in common"));
    }
}
