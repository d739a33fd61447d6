//! Tries to find a score of the float32 kernel that is above its bound.

use half::f16;
use mvr_data::format::{Codec, Quantization, TableEncoding};
use mvr_data::{Element, Matrix};
use proptest::prelude::*;
use pulp::Arch;

use super::{HalfFilter, Int8Filter, Kernel, PoorDevice};
use crate::Metric;
use crate::fixtures::seeded_cases;
use crate::maxsim::{Objects, QueryBlock, Space};

/// The device's upper bounds, by object and then by query. It requires each score to reach its lower bound.
fn half_bounds(queries: &[Matrix<'_>], objects: &[Matrix<'_>], space: &Space, scores: &[f64]) -> Vec<f32> {
    let mut filter = HalfFilter::new(PoorDevice::SOUND, space, queries).unwrap();
    let halves = filter.copy(objects).unwrap();
    filter.start(&halves).unwrap();
    let mut bounds = vec![f32::NAN; scores.len()];
    for pair in filter.finish(&halves, &vec![f64::NEG_INFINITY; queries.len()], objects.len()).unwrap() {
        let at = pair.object * queries.len() + pair.query;
        assert!(!scores[at].is_finite() || scores[at] >= *pair.bounds.start(), "{space:?}: {}", scores[at]);
        bounds[at] = super::bounds::rounded_up(*pair.bounds.end());
    }
    bounds
}

/// The float32 kernel's scores, and each filter's name and bounds. All go by object and then by query.
fn scores_and_bounds<E: Element>(
    queries: &[Vec<f64>],
    objects: &[Vec<E>],
    space: &Space,
) -> (Vec<f64>, Vec<(&'static str, Vec<f32>)>) {
    let stored_dimension = space.codec.quantized().map_or(space.dimension, |encoding| encoding.stored().dimension);
    let queries: Vec<_> = queries.iter().map(|values| Matrix::new(values, space.dimension).unwrap()).collect();
    let objects: Vec<_> = objects.iter().map(|values| Matrix::new(values, stored_dimension).unwrap()).collect();
    let block = QueryBlock::<f32>::new(&queries, space.dimension, space.metric, Arch::new());
    let score = |object| block.scores(&Objects::new(&[object], space, &mut Default::default()).unwrap());
    let scores: Vec<_> = objects.iter().copied().flat_map(score).collect();

    let mut all = vec![("half", half_bounds(&queries, &objects, space, &scores))];
    for kernel in Kernel::available() {
        let mut bounds = vec![f32::NAN; scores.len()];
        Int8Filter::new(kernel, space, &queries).bound(&objects, &mut Default::default(), &mut bounds).unwrap();
        all.push((kernel.name, bounds));
    }
    (scores, all)
}

fn codec_of(quantization: Quantization, dimension: usize, scale: f64) -> Codec {
    let parameters = quantization.traits().parameters.iter().map(|&name| (name.into(), scale.into())).collect();
    Codec::new(&TableEncoding::quantized(quantization, dimension, parameters).unwrap(), None).unwrap()
}
fn assert_bounded<E: Element>(queries: &[Vec<f64>], objects: &[Vec<E>], dimension: usize, codec: Codec) {
    for metric in [Metric::Dot, Metric::Cosine] {
        let space = Space { metric, codec: codec.clone(), dtype: E::DTYPE, dimension };
        let (scores, all) = scores_and_bounds(queries, objects, &space);
        for (filter, bounds) in all {
            for (&score, bound) in scores.iter().zip(bounds) {
                let holds = if score.is_finite() { score <= bound.into() } else { bound == f32::INFINITY };
                assert!(holds, "{filter}, {space:?}: {score} is above {bound}");
            }
        }
    }
}

fn map_values<E>(all: &[Vec<f64>], convert: impl Fn(f64) -> E) -> Vec<Vec<E>> {
    all.iter().map(|values| values.iter().map(|&value| convert(value)).collect()).collect()
}

/// Some objects or queries, each of one awkward kind and of any magnitude.
fn awkward(dimension: usize) -> impl Strategy<Value = Vec<Vec<f64>>> {
    let kinds = prop_oneof![
        Just((-1.0..1.0).boxed()),
        // All alike, so that rounding errors add up and do not cancel.
        (0.0..1.0).prop_map(|value| Just(value).boxed()),
        Just((0.99..1.0).boxed()),
        // Outliers.
        Just(prop_oneof![40 => -0.004..0.004, 1 => Just(1.0)].boxed()),
        Just(prop_oneof![10 => Just(0.0), 1 => -1.0..1.0].boxed()),
        // Just short of half a step, which rounds to nothing.
        Just(prop_oneof![20 => Just(0.4999 / 127.0), 1 => Just(1.0)].boxed()),
    ];
    let exponent = prop_oneof![4 => Just(0), 2 => -20..20, 1 => -150..135];
    let one = (kinds, 1usize..20, exponent).prop_flat_map(move |(value, rows, exponent)| {
        prop::collection::vec(value.prop_map(move |value: f64| value * 2f64.powi(exponent)), rows * dimension)
    });
    prop::collection::vec(one, 1..4)
}

proptest! {
    #![proptest_config(seeded_cases(200))]

    #[test]
    fn no_score_is_above_its_bound(
        (dimension, queries, objects) in prop_oneof![1usize..26, Just(64), Just(128)]
            .prop_flat_map(|dimension| (Just(dimension), awkward(dimension), awkward(dimension))),
        scale_exponent in prop_oneof![-8..0, -149..121],
    ) {
        // A vector's product with itself is the largest that its length allows.
        let objects = [objects, queries.clone()].concat();
        assert_bounded(&queries, &map_values(&objects, |value| value as f32), dimension, Codec::default());
        assert_bounded(&queries, &map_values(&objects, f16::from_f64), dimension, Codec::default());
        assert_bounded(&queries, &map_values(&objects, |value| (value * 255.0) as u8), dimension, Codec::default());
        let integers = map_values(&objects, |value| (value * 128.0) as i8);
        assert_bounded(&queries, &integers, dimension, Codec::default());
        let scaled = codec_of(Quantization::Int8, dimension, 1.3 * 2f64.powi(scale_exponent));
        assert_bounded(&queries, &integers, dimension, scaled);
        if dimension.is_multiple_of(8) {
            let bits = map_values(&objects, |value| (value.to_bits() >> 44) as u8);
            assert_bounded(&queries, &bits, dimension, codec_of(Quantization::Binary, dimension, 1.0));
        }
    }
}

#[test]
fn the_bounds_hold_at_the_largest_dimension() {
    let ones = vec![1.0; super::bounds::MOST_DIMENSIONS];
    let objects = [ones.clone(), ones.iter().map(|one| -one).collect()];
    let queries = [ones];
    assert_bounded(
        &queries,
        &map_values(&objects, |value| value as f32),
        super::bounds::MOST_DIMENSIONS,
        Codec::default(),
    );
    assert_bounded(
        &queries,
        &map_values(&objects, |value| (value * 128.0) as i8),
        super::bounds::MOST_DIMENSIONS,
        Codec::default(),
    );
}

#[test]
fn an_object_that_cannot_be_scored_is_never_ruled_out() {
    for position in 0..40 {
        let mut objects = vec![vec![1f32; 40], vec![1f32; 40], vec![]];
        objects[0][position] = f32::NAN;
        objects[1][position] = f32::NEG_INFINITY;
        assert_bounded(&[vec![1.0; 20]], &objects, 20, Codec::default());
    }
}

#[test]
fn the_bounds_of_unit_vectors_are_close() {
    let wave = |phase: f64| (0..128).map(|at| (f64::from(at * at) + phase).sin() / 8.0).collect::<Vec<_>>();
    let space = Space { metric: Metric::Dot, codec: Codec::default(), dtype: f32::DTYPE, dimension: 128 };
    let objects = map_values(&[wave(0.0), wave(1.0), wave(3.0)], |value| value as f32);
    let (scores, all) = scores_and_bounds(&[wave(0.0)], &objects, &space);
    for (filter, bounds) in all {
        for (score, bound) in scores.iter().zip(bounds) {
            assert!(f64::from(bound) - score < 0.06, "{filter}: {bound} for {score}");
        }
    }
}
