//! Whole searches, against plain loops.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_schema::DataType;
use mvr_data::storage::{MemoryStorage, PackageFiles};
use mvr_data::{
    DataReader, DatasetPackage, Doubt, JudgmentOptions, Manifest, Matrix, PackageSource, Qrels, Result, RuleCode,
    TableRole, Vectors, WriterOptions,
};
use tempfile::TempDir;

use super::*;
use crate::Metric;
use crate::fixtures::run_of;

const DIMENSION: usize = 3;
const OBJECTS: usize = 150;
const QUERIES: usize = 4;

/// Query, object, rank and score.
type Row = (String, String, i64, f64);

/// One to four vectors of small integers, so that scores are exact and many tie.
fn vectors_of(seed: usize) -> Vec<f32> {
    (0..(seed % 4 + 1) * DIMENSION).map(|at| ((seed * seed + 5 * at * (seed + at + 1)) % 23 % 7) as f32 - 3.0).collect()
}

/// A package of several shards. Objects and queries are numbered from 0, and only query 2 is judged.
fn package() -> (TempDir, DataReader) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("package");
    let manifest = Manifest::embedded("toy", DIMENSION, &DataType::Float32, "chamfer").unwrap();
    let package = DatasetPackage::create(&root, manifest, WriterOptions::default().with_shard_bytes(2500)).unwrap();
    for (table, count) in [(package.base_table(), OBJECTS), (package.query_table(), QUERIES)] {
        for number in 0..count {
            let values = vectors_of(number);
            let matrix = Matrix::new(&values, DIMENSION).unwrap();
            table.append_vectors(&[number.to_string()], Vectors::Each(&[matrix])).unwrap();
        }
    }
    let qrels = Qrels::from([("2".into(), [("7".into(), 1)].into())]);
    package.ground_truth_table().append_judgments(&qrels, JudgmentOptions::default()).unwrap();
    package.finish().unwrap();
    let reader = DataReader::open(&root).unwrap();
    assert!(reader.table_info(TableRole::base()).shards.len() > 1);
    (folder, reader)
}

fn open_in_memory(storage: MemoryStorage) -> DataReader {
    (&PackageFiles::new(storage)).to_reader().unwrap()
}

fn maxsim(query: &[f32], object: &[f32], metric: Metric) -> f64 {
    let mut score = 0.0;
    for left in query.chunks(DIMENSION) {
        let mut best = f64::NEG_INFINITY;
        for right in object.chunks(DIMENSION) {
            let pairs = left.iter().zip(right);
            best = best.max(match metric {
                Metric::L2 => -pairs.map(|(a, b)| f64::from((a - b) * (a - b))).sum::<f64>().sqrt(),
                _ => pairs.map(|(a, b)| f64::from(a * b)).sum(),
            });
        }
        score += best;
    }
    score
}

/// Each query's top `k` among the objects for which `allowed(query, object)` holds.
fn expected(k: usize, metric: Metric, allowed: impl Fn(usize, usize) -> bool) -> Vec<Row> {
    let mut rows = Vec::new();
    for query in 0..QUERIES {
        let mut scored = Vec::new();
        for object in (0..OBJECTS).filter(|&object| allowed(query, object)) {
            scored.push((maxsim(&vectors_of(query), &vectors_of(object), metric), object.to_string()));
        }
        scored.sort_by(|left, right| right.partial_cmp(left).unwrap());
        for ((score, object), rank) in scored.into_iter().take(k).zip(1..) {
            rows.push((query.to_string(), object, rank, score));
        }
    }
    rows
}

fn rows_of(found: Result<Found>) -> Vec<Row> {
    let mut rows = Vec::new();
    for batch in found.unwrap().run.to_table().unwrap().batches {
        for row in 0..batch.num_rows() {
            let id = |name: &str| batch[name].as_string::<i32>().value(row).to_owned();
            let rank = batch["rank"].as_primitive::<Int64Type>().value(row);
            let score = batch["score"].as_primitive::<Float64Type>().value(row);
            rows.push((id("query_id"), id("object_id"), rank, score));
        }
    }
    rows
}

#[test]
fn results_equal_plain_loops_on_disk_and_in_memory() {
    let (_folder, on_disk) = package();
    let in_memory = open_in_memory(MemoryStorage::copy_of(on_disk.root_path()).unwrap());
    for reader in [on_disk, in_memory] {
        for (k, metric) in [(1, None), (7, None), (1000, None), (7, Some(Metric::L2))] {
            let found = search(&reader, &SearchOptions { k, metric, ..Default::default() });
            assert_eq!(rows_of(found), expected(k, metric.unwrap_or(Metric::Dot), |_, _| true));
        }
    }
}

#[test]
fn options_narrow_the_queries_and_objects() {
    let (_folder, reader) = package();
    let options = SearchOptions { k: OBJECTS, exclude_self: true, ..Default::default() };
    assert_eq!(rows_of(search(&reader, &options)), expected(OBJECTS, Metric::Dot, |query, object| query != object));

    let options = SearchOptions { split: Some("test".into()), ..Default::default() };
    assert_eq!(rows_of(search(&reader, &options)), expected(100, Metric::Dot, |query, _| query == 2));

    let candidates = run_of(&[("1", "5", 9.0), ("1", "149", 8.0), ("3", "5", 7.0)]);
    let options = SearchOptions { candidates: Some(candidates), ..Default::default() };
    assert_eq!(search(&reader, &options).unwrap_err().doubts()[0].doubt(), Some(Doubt::CandidatesMissing));
    let options = SearchOptions { skip_unknown: true, ..options };
    let is_candidate = |query, object| [(1, 5), (1, 149), (3, 5)].contains(&(query, object));
    assert_eq!(rows_of(search(&reader, &options)), expected(100, Metric::Dot, is_candidate));

    let candidates = run_of(&["0", "1", "2", "3"].map(|query| (query, "absent", 1.0)));
    let options = SearchOptions { candidates: Some(candidates), ..Default::default() };
    assert!(search(&reader, &options).unwrap_err().message().contains("lacks 1 candidate"));
}

#[test]
fn given_queries_are_checked_and_searched() {
    let (_folder, reader) = package();
    let with = |values: &[f32], dimension| {
        search_vectors(&reader, &[Matrix::new(values, dimension)?], &SearchOptions::default())
    };
    assert_eq!(rows_of(with(&vectors_of(0), DIMENSION)), expected(100, Metric::Dot, |query, _| query == 0));
    assert!(with(&[1.0, 2.0], 2).unwrap_err().message().contains("has dimension 2"));
    assert!(with(&[1.0, f32::NAN, 0.0], DIMENSION).unwrap_err().message().contains("NaN"));
}

#[test]
fn merged_shards_give_the_whole_result() {
    let (_folder, reader) = package();
    let options = SearchOptions { k: 7, ..Default::default() };
    let search = Search::new(&reader, None, &options, Vec::new()).unwrap();
    let partial_runs = reader.table_info(TableRole::base()).shards.chunks(1).map(|shard| Ok(search.scan(shard)?.run));
    assert_eq!(rows_of(search.merge(partial_runs)), expected(7, Metric::Dot, |_, _| true));
}

#[test]
fn a_lost_table_or_shard_is_an_error() {
    let (_folder, reader) = package();
    let root = reader.root_path();
    let last_shard = reader.table_info(TableRole::base()).shards.last().unwrap();
    let check = |damaged: DataReader| {
        assert_eq!(search(&damaged, &SearchOptions::default()).unwrap_err().code(), Some(RuleCode::FileMissing));
    };
    for lost in [last_shard, "base"] {
        let mut storage = MemoryStorage::copy_of(root).unwrap();
        storage.remove(lost);
        check(open_in_memory(storage));
    }
    std::fs::remove_file(root.join(last_shard)).unwrap();
    check(DataReader::open(root).unwrap());
    std::fs::remove_dir_all(root.join("base")).unwrap();
    check(DataReader::open(root).unwrap());
}

#[test]
fn a_changed_value_stops_a_search_and_an_explanation() {
    let (_folder, reader) = package();
    let shard = reader.root_path().join("base/part-00000.arrow");
    search(&reader, &SearchOptions::default()).unwrap();
    let mut bytes = std::fs::read(&shard).unwrap();
    let three = bytes.windows(4).position(|four| four == 3f32.to_le_bytes()).unwrap();
    bytes[three] ^= 1;
    std::fs::write(shard, bytes).unwrap();
    assert_eq!(search(&reader, &SearchOptions::default()).unwrap_err().code(), Some(RuleCode::ChecksumMismatch));
    assert_eq!(crate::explain(&reader, "0", "0", None).unwrap_err().code(), Some(RuleCode::ChecksumMismatch));
}

#[test]
fn a_restricted_search_is_the_full_one_without_the_other_objects() {
    let (_folder, reader) = package();
    let all = search(&reader, &SearchOptions { k: OBJECTS, ..SearchOptions::default() }).unwrap().run;
    // A short list is looked up, and a long one is scanned for.
    for step in [2, 20] {
        let only = Vec::from_iter((0..OBJECTS).step_by(step).map(|number| number.to_string()));
        let options = SearchOptions { k: 5, only: Some([&only[..], &only[..1]].concat()), ..SearchOptions::default() };
        let found = search(&reader, &options).unwrap().run;
        for (query, ranking) in all.rankings() {
            let expected = ranking.results().filter(|(_, id)| only.iter().any(|listed| listed == id)).take(5);
            assert!(found.ranking(query).unwrap().results().eq(expected));
        }
    }
    let with_unknown =
        SearchOptions { only: Some(vec!["1".into(), "x".into()]), skip_unknown: true, ..SearchOptions::default() };
    let found = search(&reader, &with_unknown).unwrap();
    assert_eq!((found.run.num_rows(), found.warnings.len()), (QUERIES, 1));
    for (only, cause) in [(vec![], "lists no object"), (vec!["1".into(), "x".into()], "lacks 1 object")] {
        let error = search(&reader, &SearchOptions { only: Some(only), ..SearchOptions::default() }).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
