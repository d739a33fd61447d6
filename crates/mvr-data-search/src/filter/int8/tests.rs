//! Each kernel that this machine can run, against a scalar one.

use proptest::prelude::*;

use super::kernel::{Kernel, Panels, Sums, WORD};
use crate::fixtures::seeded_cases;

fn scalar_best_products(queries: &[i8], object: &[i8], dimension: usize) -> Vec<i32> {
    let dot = |left: &[i8], right: &[i8]| left.iter().zip(right).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
    let best = |query| object.chunks(dimension).map(|vector| dot(query, vector)).max().unwrap();
    queries.chunks(dimension).map(best).collect()
}

fn assert_equals_scalar(kernel: &Kernel, queries: &[i8], object: &[i8], dimension: usize) {
    let mut words = Vec::new();
    for four in object.chunks(dimension).flat_map(|vector| vector.chunks(WORD)) {
        // The padding may hold anything.
        let byte = |at| four.get(at).map_or(0x5a, |&value: &i8| (value as u8).wrapping_add(kernel.offset));
        words.push(i32::from_le_bytes(std::array::from_fn(byte)));
    }
    let panels = Panels::new(kernel, queries, dimension);
    let mut best = Vec::new();
    kernel.best_products(&panels, &[&words, &words], &mut best, crate::prefetch::Upcoming::after(&[], dimension, 1));
    let expected = scalar_best_products(queries, object, dimension);
    for found in best.chunks(panels.lanes) {
        assert_eq!(found[..expected.len()], expected, "{}", kernel.name);
    }
}

/// Shrinks each vector until the kernel takes it.
fn within_limits(kernel: &Kernel, values: &[i8], dimension: usize, largest: f64) -> Vec<i8> {
    let mut values: Vec<_> = values.iter().map(|&value| f64::from(value).clamp(-largest, largest)).collect();
    for vector in values.chunks_mut(dimension) {
        let length = vector.iter().map(|value| value * value).sum::<f64>().sqrt();
        if kernel.sums == Sums::Bits16 && length > 181.0 {
            vector.iter_mut().for_each(|value| *value *= 181.0 / length);
        }
    }
    values.into_iter().map(|value| value as i8).collect()
}

fn vectors(dimension: usize) -> impl Strategy<Value = Vec<i8>> {
    let value = prop_oneof![any::<i8>(), Just(i8::MIN), Just(i8::MAX), Just(0)];
    (1usize..70).prop_flat_map(move |rows| prop::collection::vec(value.clone(), rows * dimension))
}

proptest! {
    #![proptest_config(seeded_cases(64))]

    #[test]
    fn every_kernel_equals_the_scalar_one(
        (dimension, queries, object) in prop_oneof![1usize..20, Just(128)]
            .prop_flat_map(|dimension| (Just(dimension), vectors(dimension), vectors(dimension)))
    ) {
        for kernel in Kernel::available() {
            let queries = within_limits(kernel, &queries, dimension, kernel.largest_query_value());
            let object = within_limits(kernel, &object, dimension, 128.0);
            assert_equals_scalar(kernel, &queries, &object, dimension);
        }
    }
}

#[test]
fn the_largest_products_neither_saturate_nor_wrap() {
    for kernel in Kernel::available() {
        for sign in [1, -1] {
            assert_equals_scalar(kernel, &[64 * sign, 64 * sign], &[127, 127], 2);
            // Both have a length just below 181.
            let long = [63, 64, 64, 64, 64, 64, 64, 64];
            assert_equals_scalar(kernel, &long.map(|value| value * sign), &long, 8);
        }
    }
}

/// Otherwise the tests above would pass without running any.
#[test]
#[cfg(target_arch = "x86_64")]
fn a_processor_with_avx2_has_a_kernel() {
    assert_eq!(Kernel::available().any(|kernel| kernel.name == "avx2"), is_x86_feature_detected!("avx2"));
}

#[test]
#[cfg(target_arch = "aarch64")]
fn a_processor_with_the_dot_product_has_a_kernel() {
    assert_eq!(Kernel::available().count() == 1, std::arch::is_aarch64_feature_detected!("dotprod"));
}
