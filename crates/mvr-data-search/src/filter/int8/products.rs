//! Every integer product of some query vectors with many centroids. All kernels give equal results.

use mvr_data::cpu;
use mvr_data::numbers::length;

use super::kernel::{Kernel, Panels, WORD};

/// The query vectors that are taken at once. Every kernel's panels divide it.
pub(crate) const LANES: usize = 32;
/// The limits of the kernels with sums of 16 bits, less some room for rounding. The others keep to them too.
const LARGEST_VALUE: f64 = 64.0;
const LARGEST_PRODUCT: f64 = 30_000.0;

/// Up to [`LANES`] query vectors as integers.
pub(crate) struct Products {
    /// The value of 1 in the integers.
    pub(crate) step: f64,
    /// With vectors of zeros for the unused lanes.
    integers: Vec<i8>,
    dimension: usize,
    /// `None` for a plain loop.
    kernel: Option<(&'static Kernel, Panels)>,
    /// The centroids at hand, as the kernel takes them.
    words: Vec<i32>,
}

impl Products {
    /// Rounds the `values` of some query vectors, for centroids whose length is at most `longest_centroid`.
    pub(crate) fn new(
        kernel: Option<&'static Kernel>,
        values: &[f64],
        dimension: usize,
        longest_centroid: f64,
    ) -> Self {
        let largest = values.iter().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        let longest = values.chunks_exact(dimension).map(length).fold(0.0, f64::max);
        let step = (largest / LARGEST_VALUE).max(longest * longest_centroid / LARGEST_PRODUCT);
        let mut integers = Vec::from_iter(values.iter().map(|value| (value / step).round() as i8));
        integers.resize(LANES * dimension, 0);
        let kernel = kernel.map(|kernel| (kernel, Panels::new(kernel, &integers, dimension)));
        Self { step, integers, dimension, kernel, words: Vec::new() }
    }

    /// Fills in the products of as many `centroids` as there are rows in `products`.
    pub(crate) fn fill<'a>(&mut self, centroids: impl Iterator<Item = &'a [i8]>, products: &mut [[i32; LANES]]) {
        let Some((kernel, panels)) = &self.kernel else {
            for (centroid, products) in centroids.zip(products) {
                for (product, vector) in products.iter_mut().zip(self.integers.chunks_exact(self.dimension)) {
                    *product =
                        vector.iter().zip(centroid).map(|(&left, &right)| i32::from(left) * i32::from(right)).sum();
                }
            }
            return;
        };
        let words_per_vector = self.dimension.div_ceil(WORD);
        self.words.resize(products.len() * words_per_vector, 0);
        let (rows, offset) = (bytemuck::cast_slice_mut::<_, u8>(&mut self.words), kernel.offset);
        cpu::vectorized(
            #[inline(always)]
            || {
                for (row, centroid) in rows.chunks_exact_mut(words_per_vector * WORD).zip(centroids) {
                    row.iter_mut().zip(centroid).for_each(|(byte, &value)| *byte = offset.wrapping_add_signed(value));
                }
            },
        );
        kernel.all_products(panels, &self.words, products.as_flattened_mut());
    }
}

#[cfg(test)]
mod tests {
    use mvr_data::numbers::dot;
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded_cases;

    fn cases() -> impl Strategy<Value = (usize, Vec<f64>, Vec<i8>)> {
        (1..140usize, 1..=LANES, 1..30usize).prop_flat_map(|(dimension, lanes, centroids)| {
            let query = prop::collection::vec(-1.0..1.0, lanes * dimension);
            (Just(dimension), query, prop::collection::vec(-127..=127i8, centroids * dimension))
        })
    }

    proptest! {
        #![proptest_config(seeded_cases(40))]

        #[test]
        fn every_kernel_gives_the_products_of_the_plain_loop((dimension, query, centroids) in cases()) {
            let wide = Vec::from_iter(centroids.iter().map(|&value| f64::from(value)));
            let longest = wide.chunks(dimension).map(length).fold(0.0, f64::max);
            let products_with = |kernel| {
                let mut products = vec![[0; LANES]; centroids.len() / dimension];
                let mut rounded = Products::new(kernel, &query, dimension, longest);
                rounded.fill(centroids.chunks(dimension), &mut products);
                (products, rounded.step)
            };
            let (plain, step) = products_with(None);
            let error = f64::from(plain[0][0]) * step - dot(&query[..dimension], &wide[..dimension]);
            prop_assert!(error.abs() <= 0.5 * step * longest * (dimension as f64).sqrt() + 1e-9);
            for kernel in Kernel::available() {
                prop_assert_eq!(&products_with(Some(kernel)).0, &plain, "{}", kernel.name);
            }
        }
    }
}
