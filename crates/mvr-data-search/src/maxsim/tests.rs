//! Each kernel that this machine can run, against plain float64 loops.

use half::f16;
use mvr_data::format::Codec;
use mvr_data::{Element, Matrix};
use proptest::prelude::*;
use pulp::Arch;

use super::{Metric, Objects, QueryBlock, Real, Space};
use crate::fixtures::seeded_cases;

fn kernels() -> Vec<Arch> {
    vec![
        Arch::Scalar,
        Arch::new(),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
    ]
}

fn plain(query: &[f64], object: &[f64], dimension: usize, metric: Metric) -> f64 {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let similarity = |a: &[f64], b: &[f64]| match metric {
        Metric::Dot => dot(a, b),
        Metric::Cosine if dot(a, a) * dot(b, b) == 0.0 => 0.0,
        Metric::Cosine => dot(a, b) / (dot(a, a) * dot(b, b)).sqrt(),
        Metric::L2 => -a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt(),
    };
    let best = |a| object.chunks(dimension).map(|b| similarity(a, b)).fold(f64::NEG_INFINITY, f64::max);
    query.chunks(dimension).map(best).sum()
}

fn scores<T: Real, E: Element>(
    queries: &[Vec<E>],
    objects: &[Vec<E>],
    dimension: usize,
    metric: Metric,
    arch: Arch,
) -> Vec<f64> {
    let [queries, objects] = [queries, objects]
        .map(|all| all.iter().map(|values| Matrix::new(values, dimension).unwrap()).collect::<Vec<_>>());
    let block = QueryBlock::<T>::new(&queries, dimension, metric, arch);
    let space = Space { metric, codec: Codec::default(), dtype: E::DTYPE, dimension };
    block.scores(&Objects::new(&objects, &space, &mut Default::default()).unwrap())
}

type Case = (usize, Vec<Vec<f64>>, Vec<Vec<f64>>);

fn cases() -> impl Strategy<Value = Case> {
    prop_oneof![1usize..40, Just(128)].prop_flat_map(|dimension| {
        let matrices = |most: usize| {
            let matrix = (1..most).prop_flat_map(move |rows| prop::collection::vec(-1.0..1.0, rows * dimension));
            prop::collection::vec(matrix, 1..4)
        };
        (Just(dimension), matrices(70), matrices(40))
    })
}

fn check<T: Real, E: Element + Into<f64>>((dimension, queries, objects): &Case, store: fn(f64) -> E, tolerance: f64) {
    let stored =
        |all: &[Vec<f64>]| all.iter().map(|values| values.iter().map(|&value| store(value)).collect()).collect();
    let queries: Vec<Vec<E>> = stored(queries);
    let objects: Vec<Vec<E>> = stored(objects);
    let wide = |values: &Vec<E>| values.iter().map(|&value| value.into()).collect::<Vec<f64>>();
    for metric in [Metric::Dot, Metric::Cosine, Metric::L2] {
        let pairs = queries.iter().flat_map(|query| objects.iter().map(move |object| (query, object)));
        let expected: Vec<_> =
            pairs.map(|(query, object)| plain(&wide(query), &wide(object), *dimension, metric)).collect();
        for arch in kernels() {
            let found = scores::<T, E>(&queries, &objects, *dimension, metric, arch);
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(&expected) {
                let allowed = tolerance * (expected.abs() + 10.0);
                assert!((found - expected).abs() <= allowed, "{arch:?}, {metric:?}: {found} is not {expected}");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded_cases(64))]

    #[test]
    fn every_kernel_matches_plain_float64(case in cases()) {
        check::<f32, f32>(&case, |value| value as f32, 1e-6);
        check::<f32, f16>(&case, f16::from_f64, 1e-6);
        check::<f32, i8>(&case, |value| (value * 128.0) as i8, 1e-6);
        check::<f32, u8>(&case, |value| (value * 256.0) as u8, 1e-6);
        check::<f64, f64>(&case, |value| value, 1e-13);
        check::<f64, i32>(&case, |value| (value * 1e5) as i32, 1e-13);
    }

    #[test]
    fn a_score_does_not_depend_on_its_neighbours((dimension, queries, objects) in cases()) {
        let together = scores::<f32, f64>(&queries, &objects, dimension, Metric::Dot, Arch::new());
        let query = queries.len() - 1;
        let object = objects.len() - 1;
        let alone = scores::<f32, f64>(&queries[query..], &objects[object..], dimension, Metric::Dot, Arch::new());
        prop_assert_eq!(together.last(), alone.last());
    }
}

#[test]
fn products_past_float32_are_computed_in_float64() {
    let big = 2f32.powi(100);
    for arch in kernels() {
        let found =
            scores::<f32, f32>(&[vec![big, big]], &[vec![big, -big, -1.0, 0.0], vec![big, 0.0]], 2, Metric::Dot, arch);
        assert_eq!(found, [0.0, 2f64.powi(200)]);
    }
}

#[test]
fn nan_in_any_vector_is_never_hidden_by_the_maximum() {
    for (arch, row) in kernels().into_iter().flat_map(|arch| (0..15).map(move |row| (arch, row))) {
        let mut object = vec![1.0f32; 15];
        object[row] = f32::NAN;
        for metric in [Metric::Dot, Metric::L2] {
            assert!(scores::<f32, f32>(&[vec![1.0]], &[object.clone()], 1, metric, arch)[0].is_nan());
        }
    }
}

#[test]
fn any_piece_of_a_long_object_may_hold_the_best_match_or_a_nan() {
    const VECTORS: usize = 3 * super::groups::GROUP_BYTES / size_of::<f32>();
    let rows = [0, VECTORS / 2, VECTORS - 1];
    for (arch, row) in kernels().into_iter().flat_map(|arch| rows.map(|row| (arch, row))) {
        let score = |value: f32, metric| {
            let mut long = vec![-3.0f32; VECTORS];
            long[row] = value;
            scores::<f32, f32>(&[vec![1.0; 33]], &[vec![2.0], long], 1, metric, arch)
        };
        assert_eq!((score(-2.0, Metric::Dot), score(-2.0, Metric::L2)), (vec![66.0, -66.0], vec![-33.0, -99.0]));
        assert!(score(f32::NAN, Metric::Dot)[1].is_nan() && score(f32::NAN, Metric::L2)[1].is_nan());
    }
}

#[test]
fn cosine_takes_any_magnitude() {
    let found = scores::<f64, f64>(&[vec![1e200, 0.0]], &[vec![3e-200, 4e-200]], 2, Metric::Cosine, Arch::new());
    assert!((found[0] - 0.6).abs() < 1e-15);
}
