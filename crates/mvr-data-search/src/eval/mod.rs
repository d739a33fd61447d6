//! Scores a run against judgments, as trec_eval does, or against an exact run.

mod exact;
mod measure;
mod near_miss;
mod queries;

use mvr_data::options;
use std::collections::{BTreeMap, BTreeSet};

pub use exact::evaluate_exact;
pub use measure::Measure;
use mvr_data::spelling;
use mvr_data::{Allow, Doubt, Error, Notice, Qrels, Result, Table};

use self::queries::over_queries;
use crate::run::{Rankings, rankings};
use measure::LabelledRanking;

options! {
    /// How a run is scored.
    #[derive(Debug, Clone)]
    pub struct EvalOptions {
        /// Such as ndcg@10, recall@100, p@5, mrr, mrr@10, map, success@5 or judged@10, or as ir_measures and trec_eval
        /// name them. By default: ndcg@10, recall@100, mrr@10 and map; or against an exact run, recall@10.
        #[option(flag = "measure", short = 'm', value_name = "MEASURE", separator = ',')]
        pub measures: Vec<Measure>,
        /// The lowest label that counts as relevant. nDCG's gains are always the labels.
        #[option(value_name = "N")]
        pub min_relevance: i16 = DEFAULT_MIN_RELEVANCE,
        /// Give 0 to each judged query that is missing from the run, as trec_eval -c does.
        pub complete: bool,
        /// Leave out each result that has its query's own ID.
        pub exclude_self: bool,
        /// The doubts in spite of which the run is scored.
        pub allow: Allow,
    }
    rust_only {
        /// Judged queries that the collection itself lacks, so that no run is expected to have them.
        pub absent_queries: BTreeSet<String> = BTreeSet::new(),
        pub(crate) is_in_comparison: bool = false,
    }
}

pub(crate) const DEFAULT_MIN_RELEVANCE: i16 = 1;
pub(crate) const DEFAULT_MEASURES: [&str; 4] = ["ndcg@10", "recall@100", "mrr@10", "map"];

impl EvalOptions {
    /// A run's rankings as they are scored. `name` says which run a message is about.
    fn rankings_of(&self, run: &Table, name: &str) -> Result<Rankings> {
        let mut rankings = rankings(run, name)?;
        if self.exclude_self {
            for (query, hits) in &mut rankings {
                hits.retain(|hit| *hit.object_id != **query);
            }
        }
        Ok(rankings)
    }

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
    /// The notes, and the doubts that were allowed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Notice>,
    /// The queries that have a truth and are not in the run.
    #[serde(skip)]
    pub(crate) unanswered: BTreeSet<String>,
}

/// Scores a run against judgments. The means are over the queries that are in both.
pub fn evaluate(qrels: &Qrels, run: &Table, options: &EvalOptions) -> Result<Evaluation> {
    if options.min_relevance < 0 {
        return Err(Error::invalid("the least relevant label cannot be negative"));
    }
    let measures = options.measures_or(&DEFAULT_MEASURES)?;
    let mut misspelled = None;
    let mut self_matches = 0;
    let run = options.rankings_of(run, "the run")?;
    let mut evaluation = over_queries(qrels, "the judgments", &run, options, |query, labels, hits| {
        if misspelled.is_none() {
            misspelled = near_miss::find(labels, hits);
        }
        let finds_itself = hits.first().is_some_and(|hit| *hit.object_id == *query);
        self_matches += usize::from(finds_itself && labels.get(query).is_none_or(|&label| label <= 0));
        let ranking = LabelledRanking::new(labels, hits, options.min_relevance);
        measures.iter().map(|measure| (*measure, measure.value(&ranking))).collect()
    })?;
    let answered = qrels.len() - evaluation.unanswered.len();
    let notices = evaluation.warnings.drain(..).chain(misspelled).chain(doubt_self_matches(self_matches, answered));
    let notices = notices.chain(doubt_min_relevance(qrels, options.min_relevance));
    evaluation.warnings = options.allow.settle(notices)?;
    Ok(evaluation)
}

fn doubt_min_relevance(qrels: &Qrels, min_relevance: i16) -> Option<Notice> {
    let highest = *qrels.values().flat_map(|labels| labels.values()).max()?;
    let option = spelling::option("min-relevance");
    let message = format!("the highest label is {highest}, so nothing would be relevant; give a lower {option}");
    (1..min_relevance).contains(&highest).then(|| Notice::new(Doubt::LabelsImplausible, message))
}

/// Where the queries are objects too, as in ArguAna, each finds itself and takes the first place from the answer.
fn doubt_self_matches(self_matches: usize, queries: usize) -> Option<Notice> {
    // Where both kinds of ID are numbers, one query may do so by chance.
    (self_matches > 1 && self_matches * 2 > queries).then(|| {
        let evidence = format!(
            "the first result of {self_matches} of {queries} queries is their own ID, which is not judged relevant"
        );
        Notice::new(
            Doubt::SelfMatches,
            format!("{evidence}; {} leaves that result out", spelling::switch("exclude-self")),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::run_of;

    fn mrr(relevant: &[(&str, &str)], run: &[(&str, &str, f64)], complete: bool) -> Result<(f64, Evaluation)> {
        let qrels = relevant.iter().map(|&(query, object)| (query.into(), [(object.into(), 1)].into())).collect();
        let measure = "mrr".parse()?;
        let options = EvalOptions { measures: vec![measure], complete, allow: Allow::DEFERRED, ..Default::default() };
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
            let doubts: Vec<_> = evaluation.warnings.iter().filter_map(Notice::doubt).collect();
            assert_eq!(doubts, Vec::from_iter((!complete).then_some(Doubt::QueriesMissing)));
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
        let error = evaluate(&qrels, &run, &EvalOptions { min_relevance: 3, ..Default::default() }).unwrap_err();
        assert_eq!(error.doubts()[0].doubt(), Some(Doubt::LabelsImplausible));
        assert!(evaluate(&qrels, &run, &EvalOptions { min_relevance: -1, ..strict }).is_err());
    }

    #[test]
    fn an_id_that_misses_its_judgment_by_spelling_is_a_doubt() {
        for (judged, found) in [("a", " a"), ("a ", "a"), ("10", "10.0")] {
            let (mean, evaluation) = mrr(&[("q", judged)], &[("q", found, 1.0)], false).unwrap();
            assert_eq!(mean, 0.0);
            assert_eq!(evaluation.warnings[0].doubt(), Some(Doubt::IdsMisspelled));
            assert!(evaluation.warnings[0].message.contains(&format!("{found:?} and the judged {judged:?}")));
        }
        let both = [("q", "10", 2.0), ("q", "10.0", 1.0)];
        assert!(mrr(&[("q", "10")], &both, false).unwrap().1.warnings.is_empty());
    }

    #[test]
    fn queries_that_find_themselves_are_a_doubt_unless_excluded_or_judged() {
        let queries = ["p", "q", "r", "s"];
        let run = run_of(queries.map(|query| [(query, query, 2.0), (query, "a", 1.0)]).as_flattened());
        let judging = |object: Option<&str>| {
            Qrels::from(queries.map(|query| (query.into(), [(object.unwrap_or(query).into(), 1)].into())))
        };
        let mrr = "mrr".parse().unwrap();
        let options = EvalOptions { measures: vec![mrr], ..Default::default() };
        assert_eq!(
            evaluate(&judging(Some("a")), &run, &options).unwrap_err().doubts()[0].doubt(),
            Some(Doubt::SelfMatches)
        );
        assert_eq!(evaluate(&judging(None), &run, &options).unwrap().measures[&mrr], 1.0);
        let excluding = EvalOptions { exclude_self: true, ..options };
        assert_eq!(evaluate(&judging(Some("a")), &run, &excluding).unwrap().measures[&mrr], 1.0);
    }

    #[test]
    fn a_run_that_cannot_be_scored_is_refused() {
        let refusal = |run: &[(&str, &str, f64)]| mrr(&[("q", "a")], run, false).unwrap_err().to_string();
        assert!(refusal(&[("q", "a", 1.0), ("q", "a", 2.0)]).contains("twice"));
        assert!(refusal(&[("q", "a", f64::NAN)]).contains("has no score"));
        assert!(refusal(&[("other", "a", 1.0)]).contains("no query in common"));
    }
}
