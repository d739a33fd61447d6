//! Searches with each filter, against those with none.

use arrow_schema::DataType;
use mvr_data::{
    Compression, DataReader, DatasetPackage, Manifest, Matrix, Note, Notice, RuleCode, TableRole, Vectors,
    WriterOptions,
};
use proptest::prelude::*;
use tempfile::TempDir;

use super::scan::Filter;
use super::{Search, SearchOptions};
use crate::Metric;
use crate::filter::{Device, Kernel, PoorDevice};
use crate::fixtures::seeded_cases;

const DIMENSION: usize = 16;
const QUERIES: usize = 5;
const QUERY_VECTORS: usize = 32;

/// Seeded values between −1 and 1.
fn noise(seed: u64) -> impl Iterator<Item = f32> {
    let next =
        |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407));
    let states = std::iter::successors(Some(seed), next).skip(2);
    states.map(|state| (state >> 40) as f32 / (1 << 23) as f32 - 1.0)
}

/// Objects and queries are numbered from 0, so the first objects share the queries' IDs.
fn package(objects: &[Vec<f32>], options: WriterOptions) -> (TempDir, DataReader) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("package");
    let manifest = Manifest::embedded("toy", DIMENSION, &DataType::Float32, "chamfer").unwrap();
    let package = DatasetPackage::create(&root, manifest, options).unwrap();
    let queries: Vec<_> = (0..QUERIES as u64).map(query_values).collect();
    for (table, all) in [(package.base_table(), objects), (package.query_table(), &queries)] {
        let ids: Vec<_> = (0..all.len()).map(|number| number.to_string()).collect();
        let matrices: Vec<_> = all.iter().map(|values| Matrix::new(values, DIMENSION).unwrap()).collect();
        table.append_vectors(&ids, Vectors::Each(&matrices)).unwrap();
    }
    package.finish().unwrap();
    (folder, DataReader::open(&root).unwrap())
}

fn query_values(number: u64) -> Vec<f32> {
    noise(number).take(QUERY_VECTORS * DIMENSION).collect()
}

/// Objects of very different lengths, whose scores spread widely. Each query is its own best match.
fn spread_objects(count: u64) -> Vec<Vec<f32>> {
    let object = |number: u64| {
        let scale = noise(number).next().unwrap();
        noise(number + 1000).take((number as usize % 7 + 1) * DIMENSION).map(|value| value * scale).collect()
    };
    (0..QUERIES as u64).map(query_values).chain((0..count).map(object)).collect()
}

fn filters() -> Vec<Filter<'static>> {
    Kernel::available().map(Filter::Int8).chain([Filter::Half(PoorDevice::SOUND)]).collect()
}

fn search_with<'a>(filter: Filter<'a>, reader: &'a DataReader, options: &'a SearchOptions) -> Search<'a> {
    let mut search = Search::new(reader, None, options, Vec::new()).unwrap();
    search.scanner.filter = filter;
    search
}

/// Requires each filter to give the same run as none, and returns the share of the pairs that each left.
fn shares_left(reader: &DataReader, options: &SearchOptions) -> Vec<f64> {
    let unfiltered = search_with(Filter::None, reader, options);
    let expected = unfiltered.scan_all().unwrap();
    let share_left = |filter| {
        let search = search_with(filter, reader, options);
        assert_eq!(search.scan_all().unwrap(), expected);
        search.scored_pairs() as f64 / unfiltered.scored_pairs() as f64
    };
    filters().into_iter().map(share_left).collect()
}

proptest! {
    #![proptest_config(seeded_cases(24))]

    #[test]
    fn ties_and_near_ties_rank_as_without_a_filter(
        k in 1usize..12,
        threads in 1usize..4,
        exclude_self: bool,
        metric in prop::sample::select(vec![Metric::Dot, Metric::Cosine]),
        copies in prop::collection::vec((0..QUERIES as u64, -2i32..3, 10..24), 1..30),
        exponent in prop_oneof![Just(0), -140..100],
    ) {
        let mut objects = spread_objects(400);
        for (place, (query, nudge, digits)) in copies.into_iter().enumerate() {
            let factor = 1.0 + nudge as f32 * 0.5f32.powi(digits);
            objects[place * 13 + QUERIES] = query_values(query).iter().map(|value| value * factor).collect();
        }
        objects.iter_mut().flatten().for_each(|value| *value = (f64::from(*value) * 2f64.powi(exponent)) as f32);
        let (_folder, reader) = package(&objects, WriterOptions::default().with_validate(false).with_shard_bytes(40_000));
        let options = SearchOptions { k, exclude_self, metric: Some(metric), threads: Some(threads), ..Default::default() };
        shares_left(&reader, &options);
    }
}

#[test]
fn few_objects_are_left_where_scores_spread() {
    // More objects than one window takes.
    let (_folder, reader) =
        package(&spread_objects(17_000), WriterOptions::default().with_compression(Compression::Lz4));
    for (k, exclude_self) in [(1, true), (10, false)] {
        let shares = shares_left(&reader, &SearchOptions { k, exclude_self, ..Default::default() });
        assert!(shares.iter().all(|&share| share < 0.02), "{shares:?}");
    }
}

#[test]
fn the_filter_switches_itself_off_where_it_cannot_pay() {
    let (_spread_folder, spread) = package(&spread_objects(400), WriterOptions::default());
    let nearly_alike = |number| query_values(9).iter().zip(noise(number)).map(|(a, b)| a + b / 1000.0).collect();
    // A filter that ran would rule out the last ones.
    let objects: Vec<_> = (0..400).map(nearly_alike).chain(spread_objects(20).split_off(QUERIES)).collect();
    let (_alike_folder, alike) = package(&objects, WriterOptions::default());
    for (reader, k) in [(spread, 350), (alike, 1)] {
        let options = SearchOptions { k, ..Default::default() };
        let objects = reader.row_count(TableRole::base()).unwrap();
        for kernel in Kernel::available() {
            let search = search_with(Filter::Int8(kernel), &reader, &options);
            search.scan_all().unwrap();
            assert_eq!(search.scored_pairs(), objects * QUERIES, "{}", kernel.name);
        }
    }
}

#[test]
fn no_filter_hides_an_object_that_cannot_be_scored() {
    let mut objects = spread_objects(400);
    objects[333] = vec![-1e-3; DIMENSION];
    objects[333][3] = f32::NAN;
    let (_folder, reader) = package(&objects, WriterOptions::default().with_validate(false));
    let options = SearchOptions { k: 1, ..Default::default() };
    for filter in filters() {
        let error = search_with(filter, &reader, &options).scan_all().unwrap_err();
        assert_eq!(error.code(), Some(RuleCode::VectorsNotFinite));
    }
}

#[test]
fn a_device_that_scores_wrongly_is_an_error() {
    let (_folder, reader) = package(&spread_objects(50), WriterOptions::default());
    let options = SearchOptions::default();
    for (bias, message) in [(-1.0, "outside the bounds"), (1.0, "outside the bounds"), (f32::NAN, "not finite")] {
        let library = PoorDevice { bias };
        let search = search_with(Filter::Half(Device { name: "test", library: &library }), &reader, &options);
        assert!(search.scan_all().unwrap_err().message().contains(message));
    }
}

#[test]
fn a_slow_device_gets_a_warning() {
    let (_folder, reader) = package(&spread_objects(5), WriterOptions::default());
    let options = SearchOptions::default();
    let mut search = Search::new(&reader, None, &options, Vec::new()).unwrap();
    search.open_device("cuda", PoorDevice::SOUND.library).unwrap();
    let note = "the device \"cuda\" is slower than it could be: it is a model of one";
    assert_eq!(search.scan_all().unwrap().warnings, [Notice::new(Note::SlowPath, note)]);
}

#[test]
fn a_device_that_cannot_serve_the_search_gets_a_warning() {
    let (_folder, reader) = package(&spread_objects(5), WriterOptions::default());
    let options = SearchOptions { metric: Some(Metric::L2), ..Default::default() };
    let mut search = Search::new(&reader, None, &options, Vec::new()).unwrap();
    assert!(!search.takes_device("cpu"));
    assert!(!search.takes_device("cuda"));
    let warnings = search.scan_all().unwrap().warnings;
    let note = "the device \"cuda\" is not used for the metric l2, so the search ran without it";
    assert_eq!(warnings, [Notice::new(Note::SlowPath, note)]);
}
