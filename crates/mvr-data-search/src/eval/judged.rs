//! Scores a run against judgments.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use mvr_data::index::KeyIndex;
use mvr_data::{Doubt, Error, Notice, Qrels, Result, spelling};

use super::labelled::{LabelledRanking, QueryLabels};
use super::matcher::{IdMatcher, OF_RUN, Sides};
use super::measure::Measure;
use super::options::{DEFAULT_MEASURES, EvalOptions};
use super::queries::{Evaluation, over_queries};
use crate::run::Run;

/// A tool respells many IDs, so the best hits show it, and a large run takes no longer to check.
const MOST_SPELLED_HITS: usize = 200_000;
const FEWEST_SPELLED_PER_QUERY: usize = 10;

/// Scores a run against judgments. The means are over the queries that are in both.
pub fn evaluate(qrels: &Qrels, run: &Run, options: &EvalOptions) -> Result<Evaluation> {
    Evaluator::new(qrels, options.clone())?.evaluate(run)
}

/// Judgments that are prepared once, to score many runs as [`evaluate`] does.
#[derive(Debug)]
pub struct Evaluator {
    options: EvalOptions,
    measures: Vec<Measure>,
    /// The objects that are judged for any query.
    judged: KeyIndex,
    labels: BTreeMap<String, QueryLabels>,
    doubt: Option<Notice>,
}

impl Evaluator {
    /// Checks the options, and indexes the judgments.
    pub fn new(qrels: &Qrels, options: EvalOptions) -> Result<Self> {
        if options.min_relevance < 0 {
            return Err(Error::invalid(format!("{} cannot be negative", spelling::option("min-relevance"))));
        }
        let measures = options.measures_or(&DEFAULT_MEASURES)?;
        let mut judged = KeyIndex::default();
        let labels = qrels.iter().map(|(query, labels)| Ok((query.clone(), QueryLabels::new(labels, &mut judged)?)));
        let labels = labels.collect::<Result<_>>()?;
        let doubt = doubt_min_relevance(qrels, options.min_relevance, &measures);
        Ok(Self { measures, judged, labels, doubt, options })
    }

    /// Whether any query has a judgment of this object.
    pub fn is_judged(&self, object_id: &str) -> bool {
        self.judged.find(object_id.as_bytes()).is_some()
    }

    /// Scores one run.
    pub fn evaluate(&self, run: &Run) -> Result<Evaluation> {
        let Self { options, measures, judged, .. } = self;
        let run = options.scored_part(run);
        let spelled_depth = (MOST_SPELLED_HITS / self.labels.len().max(1)).max(FEWEST_SPELLED_PER_QUERY);
        let judged_in_run = LazyCell::new(|| run.listed_among(judged.numbers().map(|number| judged.text(number))));
        let mut matcher = IdMatcher::default();
        let (mut self_matches, mut matches) = (0, 0);
        let mut evaluation = over_queries(&self.labels, "the judgments", &run, options, |query, labels, hits| {
            let ranking = LabelledRanking::new(labels, judged, hits, options.min_relevance);
            let finds_itself = hits.ids().next() == Some(query);
            self_matches += usize::from(finds_itself && ranking.labels[0].is_none_or(|label| label <= 0));

            // The hits may have a relevant object but for its spelling.
            matches += ranking.positive_hits;
            matcher.look_for(ranking.missed.iter().map(|&object| judged.text(object)));
            if !matcher.is_idle() {
                for (hit, _) in hits.ids().zip(&ranking.labels).take(spelled_depth).filter(|(_, label)| label.is_none())
                {
                    matcher.compare(hit, |missed| self.is_judged(hit) || judged_in_run.contains(missed));
                }
            }
            measures.iter().map(|measure| (*measure, measure.value(&ranking))).collect()
        })?;
        let misspelled = matcher.doubt(Sides { missed: "the judged", other: OF_RUN, nouns: "objects" }, matches);
        let answered = self.labels.len() - evaluation.unanswered.len();
        let notices = evaluation.warnings.drain(..).chain(misspelled).chain(doubt_self_matches(self_matches, answered));
        evaluation.warnings = options.allow.settle(notices.chain(self.doubt.clone()))?;
        Ok(evaluation)
    }
}

fn doubt_min_relevance(qrels: &Qrels, min_relevance: i16, measures: &[Measure]) -> Option<Notice> {
    let highest = *qrels.values().flat_map(|labels| labels.values()).max()?;
    let of_measures =
        measures.iter().filter_map(|measure| Some((measure.min_relevance()?, format!("rel= in {measure}"))));
    let mut all = [(min_relevance, spelling::option("min-relevance"))].into_iter().chain(of_measures);
    let (_, option) = all.find(|(lowest, _)| (1..*lowest).contains(&highest))?;
    let message = format!("the highest label is {highest}, so nothing would be relevant; give a lower {option}");
    Some(Notice::new(Doubt::LabelsImplausible, message))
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
    use mvr_data::Allow;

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
        for (judged, found) in [("a", " a"), ("a ", "a"), ("10", "10.0"), ("010", "10"), ("a", "a#3")] {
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
        assert!(refusal(&[("other", "a", 1.0)]).contains("no query in common"));
        assert_eq!(refusal(&[]), "there is no query in the run");
    }
}
