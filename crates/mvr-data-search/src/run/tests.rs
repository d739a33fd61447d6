use std::collections::{BTreeMap, HashSet};

use proptest::prelude::*;

use super::*;
use crate::fixtures::{run_of, seeded_cases};

proptest! {
    #![proptest_config(seeded_cases(300))]

    /// Few IDs and scores, so that repeats, ties and queries that come back are all common.
    #[test]
    fn the_first_repeat_is_refused_and_any_other_run_is_ranked(
        rows in prop::collection::vec((0..3u8, 5..15u8, -2..3i8), 0..12),
    ) {
        let mut builder = RunBuilder::default();
        let mut seen = HashSet::new();
        let mut expected = BTreeMap::<String, Vec<(i8, String)>>::new();
        for (query, object, score) in rows {
            let added = builder.add(&query.to_string(), &object.to_string(), score.into());
            prop_assert_eq!(added.is_ok(), seen.insert((query, object)));
            if added.is_ok() {
                expected.entry(query.to_string()).or_default().push((score, object.to_string()));
            }
        }
        expected.values_mut().for_each(|results| results.sort_by(|left, right| right.cmp(left)));

        let run = builder.finish().unwrap();
        let results = |ranking: Ranking<'_>| ranking.results().map(|(score, id)| (score as i8, id.into())).collect();
        let found: BTreeMap<_, Vec<_>> =
            run.rankings().map(|(query, ranking)| (query.into(), results(ranking))).collect();
        prop_assert_eq!(found, expected);
        prop_assert_eq!(run.num_rows(), seen.len());
    }
}

#[test]
fn a_score_of_nan_is_refused() {
    assert!(RunBuilder::default().add("q", "a", f64::NAN).unwrap_err().message().contains("is NaN or missing"));
}

#[test]
fn a_table_keeps_the_queries_order_the_coverage_and_the_origin() {
    let mut run = run_of(&[("z", "a", 1.0), ("b", "a", 1.0), ("z", "c", 2.0)]);
    (run.coverage, run.origin) = (Some(Coverage::Reranked), Some("{}".into()));
    let read = Run::from_table(&run.to_table().unwrap()).unwrap();
    assert_eq!(Vec::from_iter(read.rankings().map(|(query, _)| query)), ["z", "b"]);
    assert_eq!(read, run);
    assert_ne!(read, run.with_queries(|query| query == "z"));
}

#[test]
fn a_query_that_finds_only_itself_stays_without_results() {
    let run = run_of(&[("p", "p", 1.0), ("q", "q", 2.0), ("q", "p", 1.0)]).without_self_matches();
    let ids = |query| Vec::from_iter(run.ranking(query).unwrap().ids());
    assert_eq!((ids("p"), ids("q")), (vec![], vec!["p"]));
}

#[test]
fn a_query_may_go_on_over_several_batches() {
    let ids = Vec::from_iter((0..150_000).map(|number| number.to_string()));
    let rows =
        ids.iter().zip(0..).map(|(id, row)| (if row < 140_000 { "long" } else { "short" }, &**id, -f64::from(row)));
    let run = run_of(&rows.collect::<Vec<_>>());
    let table = run.to_table().unwrap();
    let ranks = table.batches.iter().flat_map(|batch| number_column(&batch["rank"]).unwrap());
    assert!(table.batches.len() > 2 && ranks.eq((1..=140_000).chain(1..=10_000).map(f64::from)));
    assert_eq!(Run::from_table(&table).unwrap(), run);
}
