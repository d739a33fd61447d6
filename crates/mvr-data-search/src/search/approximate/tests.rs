//! Approximate search beside exact search, on seeded vectors that lie around words and are coloured by their objects.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use arrow_schema::DataType;
use mvr_data::format::clustering::scrambled;
use mvr_data::{
    DataReader, DatasetPackage, Manifest, Matrix, Note, TableRole, Vectors, WriterOptions, add_index_with_vectors,
};
use tempfile::TempDir;

use super::estimate::estimate;
use super::measure_recall;
use crate::filter::Kernel;
use crate::{Coverage, Found, Metric, Run, Search, SearchOptions, search_vectors};

const DIMENSION: usize = 22;
const OBJECTS: usize = 1700;
const WORDS: u64 = 150;

/// A value from -1 to 1 for each place in each of several streams.
fn noise(stream: u64, place: usize) -> f32 {
    (scrambled(stream << 40 | place as u64) >> 40) as f32 / (1 << 23) as f32 - 1.0
}

/// The vectors of a text. Their lengths differ with the text and the word, so that dot and cosine rank otherwise.
fn text(number: usize, vectors: usize) -> Vec<f32> {
    let vector = |position: usize| {
        let row = number * 100 + position;
        let word = (scrambled(row as u64) % WORDS) as usize;
        let length = (1.0 + 0.2 * noise(4, number)) * (1.0 + 0.3 * noise(5, word));
        (0..DIMENSION).map(move |at| {
            let place = |number: usize| number * DIMENSION + at;
            length * (noise(1, place(word)) + 0.6 * noise(2, place(number)) + 0.3 * noise(3, place(row)))
        })
    };
    (0..vectors).flat_map(vector).collect()
}

fn indexed_package(folder: &Path, objects: usize) -> PathBuf {
    let root = folder.join("package");
    let manifest = Manifest::embedded("toy", DIMENSION, &DataType::Float32, "chamfer").unwrap();
    let package = DatasetPackage::create(&root, manifest, WriterOptions::default().with_shard_bytes(400_000)).unwrap();
    let values = Vec::from_iter((0..objects).map(|number| text(number, 4 + number % 9)));
    let matrices = Vec::from_iter(values.iter().map(|values| Matrix::new(values, DIMENSION).unwrap()));
    let ids = Vec::from_iter((0..objects).map(|number| number.to_string()));
    package.base_table().append_vectors(&ids, Vectors::Each(&matrices)).unwrap();
    package.finish().unwrap();
    add_index_with_vectors(&root, measure_recall).unwrap();
    root
}

/// An indexed package without queries, and its folder.
static PACKAGE: LazyLock<(TempDir, DataReader)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let reader = DataReader::open(indexed_package(folder.path(), OBJECTS)).unwrap();
    (folder, reader)
});

/// Parts of objects, and then texts that the package lacks. Some fill more than one group of lanes.
static QUERIES: LazyLock<Vec<Vec<f32>>> = LazyLock::new(|| {
    let unrelated = (0..60).map(|number| text(OBJECTS + number, if number % 10 == 0 { 40 } else { 6 }));
    (0..20).map(|number| text(number * 7, 4)).chain(unrelated).collect()
});

fn queries() -> Vec<Matrix<'static>> {
    QUERIES.iter().map(|values| Matrix::new(values, DIMENSION).unwrap()).collect()
}

fn found(options: &SearchOptions) -> Found {
    search_vectors(&PACKAGE.1, &queries(), options).unwrap()
}

/// The share of the exact top k that a run has. Each of its scores must be that of `all`, which ranks every object.
fn recall(run: &Run, all: &Run, k: usize) -> f64 {
    let mut hits = 0;
    for (query, exact) in all.rankings() {
        let ranking = run.ranking(query).unwrap();
        assert_eq!(ranking.scores.len(), k);
        for result in ranking.results() {
            hits += usize::from(exact.results().position(|known| known == result).unwrap() < k);
        }
    }
    hits as f64 / (k * all.rankings().count()) as f64
}

#[test]
fn the_recall_is_kept_with_exact_scores_for_each_metric_depth_and_restriction() {
    let every_third = Vec::from_iter((0..OBJECTS).step_by(3).map(|number| number.to_string()));
    for (metric, only) in [(Metric::Dot, None), (Metric::Cosine, None), (Metric::Dot, Some(every_third))] {
        let exact = SearchOptions { metric: Some(metric), only, k: OBJECTS, ..SearchOptions::default() };
        let all = found(&exact).run;
        for (k, target) in [(1, 0.9), (10, 0.8), (10, 0.98), (37, 0.95), (100, 0.95)] {
            let approximate = found(&SearchOptions { k, recall: Some(target), ..exact.clone() });
            assert_eq!(approximate.warnings, []);
            assert!(approximate.recall.unwrap().measured >= target);
            let kept = recall(&approximate.run, &all, k);
            assert!(kept >= target, "{kept} for {target} with {metric:?} and a k of {k}");
        }
    }
}

#[test]
fn a_higher_recall_scores_more_objects_and_still_few() {
    let scored = |recall| {
        let options = SearchOptions { k: 10, recall: Some(recall), ..SearchOptions::default() };
        let search = Search::new(&PACKAGE.1, Some(&queries()), &options, Vec::new()).unwrap();
        search.scan_all().unwrap();
        search.scored_pairs() / QUERIES.len()
    };
    let (low, high) = (scored(0.5), scored(0.98));
    assert!(low < high && high < OBJECTS / 4, "{low} and {high}");
}

#[test]
fn neither_threads_nor_kernels_change_a_result() {
    let options = |threads| SearchOptions { k: 10, recall: Some(0.5), threads, ..SearchOptions::default() };
    assert_eq!(found(&options(Some(1))), found(&options(Some(3))));
    let index = PACKAGE.1.vector_index().unwrap().unwrap();
    for query in &queries()[19..22] {
        let estimates = |kernel| estimate(index, kernel, Metric::Dot, *query).unwrap().values;
        Kernel::available().for_each(|kernel| assert_eq!(estimates(Some(kernel)), estimates(None), "{}", kernel.name));
    }
}

#[test]
fn searches_of_single_shards_merge_into_a_run_of_that_recall() {
    let options = SearchOptions { k: 10, recall: Some(0.95), ..SearchOptions::default() };
    let search = Search::new(&PACKAGE.1, Some(&queries()), &options, Vec::new()).unwrap();
    let shards = &PACKAGE.1.table_info(TableRole::base()).shards;
    assert!(shards.len() > 2);
    let merged = search.merge(shards.chunks(1).map(|shard| Ok(search.scan(shard)?.run))).unwrap();
    assert_eq!(merged.run.coverage, Some(Coverage::Approximate));
    assert!(recall(&merged.run, &found(&SearchOptions { k: OBJECTS, ..SearchOptions::default() }).run, 10) >= 0.95);
}

#[test]
fn what_cannot_be_promised_is_searched_exactly_with_a_note() {
    for (k, metric, target) in
        [(10, Metric::Dot, 1.0), (10, Metric::Dot, 0.99999), (101, Metric::Dot, 0.5), (10, Metric::L2, 0.5)]
    {
        let exact = SearchOptions { k, metric: Some(metric), ..SearchOptions::default() };
        let fallen_back = found(&SearchOptions { recall: Some(target), ..exact.clone() });
        assert_eq!((&fallen_back.run, fallen_back.recall), (&found(&exact).run, None));
        assert_eq!(Vec::from_iter(fallen_back.warnings.iter().map(|notice| notice.code)), [Note::SlowPath.into()]);
    }
}

#[test]
fn a_tiny_package_is_indexed_and_searched_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let package = DataReader::open(indexed_package(folder.path(), 1)).unwrap();
    let options = SearchOptions { recall: Some(0.9), ..SearchOptions::default() };
    let found = search_vectors(&package, &queries(), &options).unwrap();
    assert_eq!((found.run.num_rows(), found.recall), (QUERIES.len(), None));
    assert!(found.warnings[0].message.contains("too few objects"));
}

#[test]
fn a_recall_that_is_no_share_is_refused() {
    for recall in [0.0, -1.0, 99.0, f64::NAN] {
        let options = SearchOptions { recall: Some(recall), ..SearchOptions::default() };
        assert!(search_vectors(&PACKAGE.1, &queries(), &options).unwrap_err().message().contains("such as 0.99"));
    }
}
