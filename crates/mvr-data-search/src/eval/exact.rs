//! The recall of an approximate run.

use std::collections::{BTreeMap, HashSet};

use mvr_data::text::counted;
use mvr_data::{Doubt, Error, Note, Notice, Result, spelling};

use super::matcher::{IdMatcher, OF_RUN, Sides};
use super::options::EvalOptions;
use super::queries::{Evaluation, over_queries};
use crate::run::{Coverage, Ranking, Run};

/// Scores a run by the share of an exact run's top k that its own top k holds.
///
/// Any object that ties with the exact run's k-th counts as found, so the exact run should be deeper than k. If it
/// stops at k where a tie could change the result, the evaluation has a note. One that stops earlier is a doubt.
pub fn evaluate_exact(exact: &Run, run: &Run, options: &EvalOptions) -> Result<Evaluation> {
    let mut depths = Vec::new();
    for measure in options.measures_or(&["recall@10"])? {
        let Some(depth) = measure.recall_depth() else {
            return Err(Error::invalid(format!("against an exact run the only measure is recall@K, not {measure}")));
        };
        depths.push((measure, depth));
    }
    let deepest = depths.iter().map(|(_, depth)| *depth).max().unwrap_or(0);
    let coverage = exact.coverage;
    let is_run_restricted = matches!(run.coverage, Some(Coverage::Restricted | Coverage::ApproximateRestricted));
    let (exact_run, run) = (options.scored_part(exact), options.scored_part(run));
    let answered = exact_run.rankings().filter(|(_, ranking)| !ranking.scores.is_empty());
    let exact: BTreeMap<String, _> = answered.map(|(query, ranking)| (query.into(), ranking)).collect();
    let may_have_few_objects = matches!(coverage, Some(Coverage::All | Coverage::Restricted));
    let objects_needed = if may_have_few_objects { known_objects(&exact, &run, deepest) } else { deepest };
    let mut shallow = 0;
    let mut with_hidden_ties = 0;
    let misspelled = doubt_spelling(&exact_run, &run, deepest);
    let mut evaluation = over_queries(&exact, "the exact run", &run, options, |_, &exact, hits| {
        shallow += usize::from(exact.scores.len() < objects_needed);
        with_hidden_ties += usize::from(depths.iter().any(|&(_, depth)| may_hide_a_tie(exact, hits, depth)));
        depths.iter().map(|&(measure, depth)| (measure, recall(exact, hits, depth))).collect()
    })?;

    let mut notices = std::mem::take(&mut evaluation.warnings);
    notices.extend(misspelled);
    let inexact = match coverage {
        Some(Coverage::Reranked) => Some(("only reranked candidates", "candidates")),
        Some(Coverage::Approximate | Coverage::ApproximateRestricted) => {
            Some(("comes from an approximate search", "recall"))
        }
        Some(Coverage::Restricted) if !is_run_restricted => Some(("has only some listed objects", "only")),
        _ => None,
    };
    if let Some((fault, option)) = inexact {
        let cure = format!("search again without {}", spelling::option(option));
        let message = format!("the exact run {fault}, so it may lack the true neighbours; {cure}");
        notices.push(Notice::new(Doubt::ExactReranked, message));
    } else if shallow > 0 {
        let queries = counted(shallow, "query");
        let message = format!(
            "the exact run has fewer than {deepest} results for {queries}, so recall there would be of those alone; \
             search again with a k above {deepest}"
        );
        notices.push(Notice::new(Doubt::ExactTooShallow, message));
    }
    if with_hidden_ties > 0 {
        let queries = counted(with_hidden_ties, "query");
        let message = format!(
            "the exact run is too shallow to show ties for {queries}: it stops at the measure's depth, and the run \
             has other objects that may tie with its last, so recall may be too low; search again with a larger k"
        );
        notices.push(Notice::new(Note::TiesHidden, message));
    }
    evaluation.warnings = options.allow.settle(notices)?;
    Ok(evaluation)
}

/// A doubt if the run has objects of the exact run under other IDs.
fn doubt_spelling(exact: &Run, run: &Run, depth: usize) -> Option<Notice> {
    let [in_run, in_exact] = [(run, exact), (exact, run)]
        .map(|(whole, best)| whole.listed_among(best.rankings().flat_map(|(_, hits)| hits.ids().take(depth))));
    let mut matcher = IdMatcher::default();
    let mut matches = 0;
    for (query, exact) in BTreeMap::from_iter(exact.rankings()) {
        let (found, missed): (Vec<_>, Vec<_>) = exact.ids().take(depth).partition(|id| in_run.contains(id));
        matches += found.len();
        matcher.look_for(missed);
        for hit in run.ranking_or_empty(query).ids().take(depth).filter(|id| !in_exact.contains(id)) {
            matcher.compare(hit, |_| false);
        }
    }
    matcher.doubt(Sides { missed: "the exact run's", other: OF_RUN, nouns: "objects" }, matches)
}

/// The results that each query has in a run of all objects, as far as the two runs show, and up to `most`.
///
/// A run keeps its mark when its rows are filtered, and this shows that.
fn known_objects(exact: &BTreeMap<String, Ranking<'_>>, run: &Run, most: usize) -> usize {
    let rankings = exact.values().copied().chain(run.rankings().map(|(_, ranking)| ranking));
    let mut objects = HashSet::new();
    for id in rankings.flat_map(Ranking::ids) {
        if objects.insert(id) && objects.len() > most {
            return most;
        }
    }
    let may_lack_itself = exact.keys().any(|query| objects.contains(query.as_str()));
    most.min(objects.len() - usize::from(may_lack_itself))
}

/// True if the exact run stops at `depth`, and lacks one of the run's top `depth`, which might tie with its last.
fn may_hide_a_tie(exact: Ranking<'_>, hits: Ranking<'_>, depth: usize) -> bool {
    if exact.scores.len() != depth {
        return false;
    }
    let listed: HashSet<_> = exact.ids().collect();
    hits.ids().take(depth).any(|id| !listed.contains(id))
}

fn recall(exact: Ranking<'_>, hits: Ranking<'_>, depth: usize) -> f64 {
    let wanted = depth.min(exact.scores.len());
    let tied_or_better = exact.results().take_while(|(score, _)| *score >= exact.scores[wanted - 1]);
    let accepted: HashSet<_> = tied_or_better.map(|(_, id)| id).collect();
    hits.ids().take(depth).filter(|id| accepted.contains(id)).count() as f64 / wanted as f64
}

#[cfg(test)]
mod tests {
    use mvr_data::Allow;

    use super::*;
    use crate::fixtures::run_of;

    const TIED: [(&str, &str, f64); 4] = [("q", "a", 3.0), ("q", "b", 2.0), ("q", "c", 2.0), ("q", "d", 1.0)];

    /// Scores a run that ranks `found` in this order.
    fn evaluate_order(exact: &[(&str, &str, f64)], found: &[&str], measure: &str) -> Result<Evaluation> {
        let rows: Vec<_> = found.iter().enumerate().map(|(rank, id)| ("q", *id, -(rank as f64))).collect();
        let options = EvalOptions { measures: vec![measure.parse()?], allow: Allow::DEFERRED, ..Default::default() };
        evaluate_exact(&run_of(exact), &run_of(&rows), &options)
    }

    fn mean(evaluation: &Evaluation) -> f64 {
        *evaluation.measures.values().next().unwrap()
    }

    #[test]
    fn any_object_tied_with_the_kth_counts() {
        let cases: [(&[&str], f64); 6] = [
            (&["a", "b"], 1.0),
            (&["a", "c"], 1.0),
            (&["a", "d"], 0.5),
            (&["d", "x"], 0.0),
            (&["d", "a", "b"], 0.5),
            (&["a"], 0.5),
        ];
        for (found, expected) in cases {
            let evaluation = evaluate_order(&TIED, found, "recall@2").unwrap();
            assert_eq!(mean(&evaluation), expected, "{found:?}");
            assert!(evaluation.warnings.is_empty(), "{found:?}");
        }
    }

    #[test]
    fn an_exact_run_shorter_than_k_is_a_doubt_and_if_allowed_the_whole_truth() {
        let evaluation = evaluate_order(&TIED[..2], &["a", "x", "y"], "recall@3").unwrap();
        assert_eq!(mean(&evaluation), 0.5);
        assert_eq!(evaluation.warnings.len(), 1);
        assert_eq!(evaluation.warnings[0].doubt(), Some(Doubt::ExactTooShallow));
        assert!(evaluation.warnings[0].message.contains("fewer than 3 results for 1 query"));
    }

    #[test]
    fn two_shallow_runs_that_agree_are_a_doubt_too() {
        let run = run_of(&[("q1", "a", 1.0), ("q2", "a", 1.0)]);
        let error = evaluate_exact(&run, &run, &EvalOptions::default()).unwrap_err();
        assert!(error.doubts()[0].message.contains("fewer than 10 results for 2 queries"));
    }

    #[test]
    fn an_exact_run_that_stops_at_k_warns_only_if_a_tie_could_matter() {
        let warnings = |found: &[&str]| evaluate_order(&TIED[..2], found, "recall@2").unwrap().warnings;
        assert!(warnings(&["a", "c"])[0].message.contains("too shallow to show ties for 1 query"));
        for found in [&["b", "a"][..], &["a", "b", "c"], &["a"]] {
            assert!(warnings(found).is_empty(), "{found:?}");
        }
    }

    #[test]
    fn hidden_ties_make_one_warning_that_counts_queries() {
        let exact = run_of(&[("q1", "a", 1.0), ("q2", "a", 1.0), ("q3", "a", 1.0)]);
        let run = run_of(&[("q1", "b", 1.0), ("q2", "a", 1.0), ("q3", "b", 1.0)]);
        let warnings_for = |names: &[&str]| {
            let measures = names.iter().map(|name| name.parse().unwrap()).collect();
            evaluate_exact(&exact, &run, &EvalOptions { measures, allow: Allow::DEFERRED, ..Default::default() })
                .unwrap()
                .warnings
        };
        let warnings = warnings_for(&["recall@1"]);
        assert_eq!(warnings.len(), 1);
        assert!(warnings[0].message.contains("2 queries") && warnings[0].message.ends_with("with a larger k"));

        // A deeper measure adds its own warning, and leaves that one as it is.
        let with_deeper = warnings_for(&["recall@1", "recall@5"]);
        assert!(with_deeper[0].message.contains("fewer than 5 results for 3 queries"));
        assert_eq!(with_deeper[1..], warnings);
    }

    #[test]
    fn only_recall_is_measured() {
        assert!(evaluate_order(&TIED, &["a"], "p@2").unwrap_err().message().contains("only measure is recall@K"));
    }
}
