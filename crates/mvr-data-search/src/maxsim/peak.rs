//! The processor's peak FLOPS, for the benchmark to compare with.

use std::hint::black_box;
use std::time::Instant;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

/// Independent sums, enough to hide the latency of a multiply-add.
const CHAINS: usize = 12;
const ROUNDS: usize = 50_000_000;

struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let factor = simd.splat_f32s(black_box(0.5));
        let mut sums = black_box([simd.splat_f32s(1.0); CHAINS]);
        for _ in 0..ROUNDS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(factor, factor, *sum);
            }
        }
        black_box(sums);
        2 * S::F32_LANES * CHAINS * ROUNDS
    }
}

/// Measures the float32 operations a second of all cores, on multiply-adds that touch no memory.
pub fn peak_flops() -> mvr_data::Result<f64> {
    mvr_data::threads::on_all_cores(|| {
        let start = Instant::now();
        let threads = 0..rayon::current_num_threads();
        let operations: usize = threads.into_par_iter().map(|_| Arch::new().dispatch(MultiplyAdds)).sum();
        Ok(operations as f64 / start.elapsed().as_secs_f64())
    })
}
