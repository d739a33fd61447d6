//! Runs as the field's tools write them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::Float32Array;
use mvr_data::{Doubt, Notice, Result};

use super::{RunOptions, read_run};
use crate::commands::{Eval, Search};
use crate::fixtures::{embedded_package, raw_package, request};
use crate::import::fixtures::*;
use crate::{Command, Host, RunInput};

/// Each query's objects, best first.
const RANKING: [&str; 3] = ["1 b", "1 a", "2 c"];

fn ranking(run: &mvr_data_search::Run) -> Vec<String> {
    run.rankings().flat_map(|(query, ranking)| ranking.ids().map(move |object| format!("{query} {object}"))).collect()
}

fn read_with(content: impl AsRef<[u8]>, options: &RunOptions) -> Result<(Vec<String>, Vec<Notice>)> {
    read_run(Scratch::new().write("run", content), options).map(|(run, warnings)| (ranking(&run), warnings))
}

fn read(content: impl AsRef<[u8]>, columns: Option<&str>) -> Result<(Vec<String>, Vec<Notice>)> {
    read_with(content, &RunOptions { columns: columns.map(Into::into), ..RunOptions::default() })
}

#[test]
fn every_form_gives_the_same_ranking_without_a_warning() {
    let forms = [
        "1 Q0 b 1 2.5 x\n1 Q0 a 2 1.5 x\n2 Q0 c 1 9 x\n",
        "1\tQ0 b\t0 2.5\tx and more\n1 Q0 a 0 1.5 x\n2 Q0 c 0 9 x\n",
        "1 Q0 b - 2.5\n1 Q0 a - 1.5\n2 Q0 c - 9\n",
        "1\tb\t1\t2.5\n1\ta\t2\t1.5\n2\tc\t1\t9\n",
        "1\tb\t1\n1\ta\t2\n2\tc\t1\n",
        "1\ta\t1.5\n1\tb\t2.5\n2\tc\t9\n",
        ",qid,docid,docno,rank,score,query\n0,1,7,b,0,2.5,why\n1,1,8,a,1,1.5,why\n2,2,9,c,0,9,how\n",
        "query_id,doc_id,_distance\n1,a,0.9\n1,b,0.1\n2,c,0.5\n",
        r#"{"1": {"a": 1.5, "b": 2.5}, "2": {"c": 9}}"#,
        r#"{"1": ["b", "a"], "2": [["c", 9]]}"#,
        r#"{"1": [{"id": "a", "score": 1.5}, {"id": "b", "score": 2.5}], "2": [{"score": 9, "doc_id": "c"}]}"#,
        r#"{"mteb_model_meta": {"name": "m"}, "default": {"dev": {"1": {"a": 1.5, "b": 2.5}, "2": {"c": 9}}}}"#,
    ];
    for content in forms {
        let (ranking, warnings) = read(content, None).unwrap();
        assert_eq!(ranking, RANKING, "{content}");
        assert_eq!(warnings, [], "{content}");
    }
    let scores = Arc::new(Float32Array::from(vec![1.5, 2.5, 9.0]));
    let ranx =
        parquet_of([("q_id", strings(&["1", "1", "2"])), ("doc_id", strings(&["a", "b", "c"])), ("score", scores)]);
    assert_eq!(read(ranx, None).unwrap().0, RANKING);
}

#[test]
fn an_id_may_hold_a_space_only_between_tabs() {
    assert_eq!(read("1\tQ0\tcover\t1\t2\tx\n1\tQ0\tPage 12\t2\t1\tx\n", None).unwrap().0, ["1 cover", "1 Page 12"]);
    assert_refused(read("1 Q0 Page 12 1 9.5 x\n", None), &["line 1", "an ID holds a space"]);
}

#[test]
fn a_doubtful_layout_names_the_option_and_the_option_settles_it() {
    let cases = [
        ("1\tb\t7\n1\ta\t3\n2\tc\t5\n", "query,object,score"),
        ("1\ta\t7\n1\tb\t3\n2\tc\t5\n", "query,object,rank"),
        ("1 b 2.5 1\n1 a 1.5 2\n2 c 9.5 1\n", "query,object,score,rank"),
        ("hit,qid,l2\nb,1,0.1\na,1,0.9\nc,2,0.5\n", "object,query,distance"),
    ];
    for (content, roles) in cases {
        assert_refused(read(content, None), &["--run-columns"]);
        assert_eq!(read(content, Some(roles)).unwrap().0, RANKING, "{content}");
    }
    assert_refused(read("1 0 a 1\n1 0 b 0\n", None), &["like judgments"]);
}

#[test]
fn only_candidates_may_lack_an_order() {
    assert_refused(read("1\ta\n", Some("query,object")), &["a score, a distance or a rank"]);
    assert_eq!(read_with("1\ta\n", &RunOptions { is_unordered: true, ..RunOptions::default() }).unwrap().0, ["1 a"]);
}

#[test]
fn several_splits_are_never_joined() {
    let content = r#"{"default": {"dev": {"1": {"a": 1}}, "test": {"2": {"c": 1}}}}"#;
    assert_refused(read(content, None), &["default/dev", "default/test", "--split"]);
    let split = |name: &str| read_with(content, &RunOptions { split: Some(name.into()), ..RunOptions::default() });
    assert_eq!(split("test").unwrap().0, ["2 c"]);
    assert_refused(split("train"), &["nothing of \"train\""]);
}

#[test]
fn distances_in_place_of_scores_are_a_doubt_whose_advice_works() {
    let content = "1 Q0 b 1 0.1 x\n1 Q0 a 2 0.9 x\n2 Q0 c 1 0.5 x\n";
    assert_doubted(
        read(content, None),
        Doubt::RankingReversed,
        &["ranks contradict", "1 query (\"1\") of 2", "--run-columns"],
    );
    let (ranking, warnings) = read(content, Some("query,-,object,rank,distance,-")).unwrap();
    assert_eq!(ranking, RANKING);
    assert_eq!(warnings, []);
}

fn evaluate(judgments: &Path, run: PathBuf) -> Result<Vec<Notice>> {
    let mut eval: Eval = request(&[("paths", judgments), ("split", Path::new("test"))]);
    eval.paths.push(run);
    Ok(eval.run(&Host::default())?.warnings)
}

fn evaluate_against(exact: &Path, run: PathBuf) -> Result<Vec<Notice>> {
    Ok(request::<Eval>(&[("exact", exact), ("paths", &run)]).run(&Host::default())?.warnings)
}

#[test]
fn a_few_objects_that_the_package_lacks_are_a_note_and_most_are_a_doubt() {
    let scratch = Scratch::new();
    let package = raw_package(&scratch.path(""), "");
    let warnings_for = |run: &str| evaluate(&package, scratch.write("run", run));
    assert_eq!(warnings_for("q Q0 a 1 2 x\nq Q0 e 2 1 x\n").unwrap(), []);
    assert_warned(&warnings_for("q Q0 a 1 3 x\nq Q0 b 2 2 x\nq Q0 4 3 1 x\n").unwrap(), &["lacks 1 ID (\"4\")"]);
    assert_doubted(warnings_for("q Q0 0 1 2 x\nq Q0 4 2 1 x\n"), Doubt::ObjectsMissing, &["row numbers"]);
    assert_doubted(warnings_for("q Q0 a 1 3 x\nq Q0 b 2 2 x\nq Q0 0 3 1 x\n"), Doubt::ObjectsMissing, &["from 0"]);
    // Scoring does not need the table.
    std::fs::remove_dir_all(package.join("base")).unwrap();
    assert_eq!(warnings_for("q Q0 a 1 2 x\nq Q0 4 2 1 x\n").unwrap(), []);
}

fn search_to(output: PathBuf, package: &Path, candidates: Option<PathBuf>) -> PathBuf {
    let mut search: Search = request(&[("package", package), ("output", &output)]);
    search.candidates = candidates.map(RunInput::File);
    search.run(&Host::default()).unwrap();
    output
}

#[test]
fn a_reranked_run_is_no_exact_run_in_either_format() {
    let scratch = Scratch::new();
    let package = embedded_package(&scratch.path(""), "");
    let candidates = scratch.write("candidates", "q Q0 a 1 2 x\nq Q0 b 2 1 x\n");
    for extension in ["trec", "parquet"] {
        let exact = search_to(scratch.path(&format!("exact.{extension}")), &package, None);
        let reranked = search_to(scratch.path(&format!("reranked.{extension}")), &package, Some(candidates.clone()));
        let against = |exact: &PathBuf| evaluate_against(exact, candidates.clone());
        assert_eq!(against(&exact).unwrap(), []);
        assert_doubted(against(&reranked), Doubt::ExactReranked, &[]);
    }
}

#[test]
fn a_run_of_a_sample_is_a_doubt_against_the_whole() {
    let scratch = Scratch::new();
    let whole = embedded_package(&scratch.path(""), "");
    let options = crate::ConvertOptions { sample: Some(2), ..Default::default() };
    let sample = crate::convert(&whole, scratch.path("sample"), &options).unwrap().path;
    let run = search_to(scratch.path("run.parquet"), &sample, None);
    assert_eq!(evaluate(&sample, run.clone()).unwrap(), []);
    assert_doubted(evaluate(&whole, run), Doubt::RunUnrelated, &[]);
}

#[test]
fn scores_that_only_rise_are_a_doubt_whose_advice_works() {
    let content = "1 b 0.1\n1 a 0.5\n1 c 0.9\n2 c 0.2\n";
    for header in ["", "qid docid score\n"] {
        let run = read(format!("{header}{content}"), None);
        assert_doubted(run, Doubt::RankingReversed, &["worst score", "--run-columns query,object,distance"]);
    }
    let (ranking, warnings) = read(content, Some("query,object,distance")).unwrap();
    assert_eq!(ranking, ["1 b", "1 a", "1 c", "2 c"]);
    assert_eq!(warnings, []);
    assert_eq!(read(format!("{content}2 a 0.1\n"), None).unwrap().1, []);
}

#[test]
fn a_row_with_a_number_for_an_id_is_no_header() {
    assert_refused(read("1 1 0.5 mine\n", Some("query,object,-,score")), &["line 1", "\"mine\" is not a number"]);
}

#[test]
fn swapped_or_constant_scores_are_a_doubt_whose_advice_works() {
    for (content, roles) in [
        ("1 Q0 b 2.5 1 x\n1 Q0 c 1.5 2 x\n", "query,-,object,score,rank,-"),
        ("1 Q0 b 1 1 x\n1 Q0 c 2 1 x\n", "query,-,object,rank,-,-"),
    ] {
        assert_doubted(read(content, None), Doubt::RankingReversed, &[roles]);
        assert_eq!(read(content, Some(roles)).unwrap(), (vec!["1 b".into(), "1 c".into()], Vec::new()));
    }
    assert_eq!(read("1 Q0 c 1 1 x\n1 Q0 b 2 1 x\n", None).unwrap().1, []);
}

#[test]
fn row_numbers_are_a_doubt_without_a_package_too() {
    let scratch = Scratch::new();
    let run_of = |prefix: &str| (0..10).map(|row| format!("q Q0 {prefix}{row} {row} -{row} x\n")).collect::<String>();
    let [rows, ids] = [("rows", ""), ("ids", "d")].map(|(name, prefix)| scratch.write(name, run_of(prefix)));
    let qrels = scratch.write("qrels", "q 0 d7 1\n");
    let scores = |run: &PathBuf| [evaluate(&qrels, run.clone()), evaluate_against(&ids, run.clone())];
    for (for_rows, for_ids) in scores(&rows).into_iter().zip(scores(&ids)) {
        assert_doubted(for_rows, Doubt::ObjectsMissing, &["row numbers"]);
        assert_eq!(for_ids.unwrap(), []);
    }
}
