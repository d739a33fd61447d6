//! The table's numbers, and names in each format.

use mvr_data::{Allow, Doubt, Qrels};

use super::*;
use crate::Run;
use crate::fixtures::run_of;

fn qrels() -> Qrels {
    ["q1", "q2", "q3"].into_iter().map(|query| (query.into(), [("a".into(), 1)].into())).collect()
}

/// A run whose reciprocal ranks are 1, 1/2 and 1/2.
fn first() -> Run {
    run_of(&[("q1", "a", 1.0), ("q2", "b", 2.0), ("q2", "a", 1.0), ("q3", "b", 2.0), ("q3", "a", 1.0)])
}

/// A run whose reciprocal ranks are 0, since it lacks that query, 1 and 1/2.
fn second() -> Run {
    run_of(&[("q2", "a", 1.0), ("q3", "b", 2.0), ("q3", "a", 1.0), ("unjudged", "b", 1.0)])
}

fn options(measures: &[&str]) -> CompareOptions {
    CompareOptions { measures: measures.iter().map(|&name| name.into()).collect(), ..Default::default() }
}

#[test]
fn every_judged_query_counts_and_the_baseline_can_be_any_run() {
    let options =
        CompareOptions { baseline: Some("second".into()), exact: Some(second()), ..options(&["RR", "exact-R@1"]) };
    let error = compare(&qrels(), &[("first", &first()), ("second", &second())], &options).unwrap_err();
    assert_eq!(
        error.doubts().iter().map(|doubt| doubt.doubt().unwrap()).collect::<Vec<_>>(),
        [Doubt::QueriesMissing; 2]
    );
    let options = CompareOptions { allow: Allow::default().with(Doubt::QueriesMissing), ..options };
    let comparison = compare(&qrels(), &[("first", &first()), ("second", &second())], &options).unwrap();
    assert_eq!(comparison.queries, 3);
    assert_eq!(comparison.measures, ["mrr", "exact-recall@1"]);
    let outline =
        |run: usize| comparison.runs[run].1.iter().map(|cell| (cell.value, cell.wins, cell.losses)).collect::<Vec<_>>();
    assert_eq!(outline(0), [(2.0 / 3.0, 1, 1), (0.5, 0, 1)]);
    assert_eq!(outline(1), [(0.5, 0, 0), (1.0, 0, 0)]);
    assert!(comparison.warnings.iter().any(|warning| warning.message.contains("the exact run lacks 1 judged query")));
}

#[test]
fn options_that_cannot_be_met_are_refused() {
    let unknown_baseline = CompareOptions { baseline: Some("other".into()), ..options(&[]) };
    for (options, cause) in [
        (options(&["exact-recall@5"]), "needs --exact"),
        (options(&["exact-ndcg@5"]), "use exact-recall@K"),
        (unknown_baseline, "is not among the runs"),
    ] {
        let error = compare(&qrels(), &[("first", &first())], &options).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
