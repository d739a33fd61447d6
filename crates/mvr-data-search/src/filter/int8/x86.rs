//! The integer kernels of x86-64. Their instructions multiply unsigned bytes, the object's, by signed ones.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn, reason = "each operation needs only what its trait requires")]

use std::arch::x86_64::*;

use mvr_data::cpu::avoids_avx512;

use super::kernel::{Instructions, Kernel, Panels, Sums, all_products, best_products};
use crate::prefetch::Upcoming;

pub(super) static KERNELS: [Kernel; 3] = [
    Kernel {
        name: "vnni",
        speedup: 3.5,
        sums: Sums::Bits32,
        offset: 128,
        lanes: Vnni::LANES,
        is_supported: || is_x86_feature_detected!("avx512vnni") && !avoids_avx512(),
        run: run_vnni,
        run_all: run_all_vnni,
    },
    Kernel {
        name: "avx512",
        speedup: 1.9,
        sums: Sums::Bits16,
        offset: 128,
        lanes: Avx512::LANES,
        is_supported: || is_x86_feature_detected!("avx512bw") && !avoids_avx512(),
        run: run_avx512,
        run_all: run_all_avx512,
    },
    Kernel {
        name: "avx2",
        speedup: 2.5,
        sums: Sums::Bits16,
        offset: 128,
        lanes: Avx2::LANES,
        is_supported: || is_x86_feature_detected!("avx2"),
        run: run_avx2,
        run_all: run_all_avx2,
    },
];

#[target_feature(enable = "avx512vnni")]
unsafe fn run_vnni(panels: &Panels, objects: &[&[i32]], best: &mut [i32], upcoming: Upcoming) {
    best_products::<Vnni, 12, 8, 4>(panels, objects, best, upcoming);
}

#[target_feature(enable = "avx512bw")]
unsafe fn run_avx512(panels: &Panels, objects: &[&[i32]], best: &mut [i32], upcoming: Upcoming) {
    best_products::<Avx512, 8, 4, 2>(panels, objects, best, upcoming);
}

#[target_feature(enable = "avx2")]
unsafe fn run_avx2(panels: &Panels, objects: &[&[i32]], best: &mut [i32], upcoming: Upcoming) {
    best_products::<Avx2, 4, 2, 1>(panels, objects, best, upcoming);
}

#[target_feature(enable = "avx512vnni")]
unsafe fn run_all_vnni(panels: &Panels, vectors: &[i32], products: &mut [i32]) {
    all_products::<Vnni, 12>(panels, vectors, products);
}

#[target_feature(enable = "avx512bw")]
unsafe fn run_all_avx512(panels: &Panels, vectors: &[i32], products: &mut [i32]) {
    all_products::<Avx512, 8>(panels, vectors, products);
}

#[target_feature(enable = "avx2")]
unsafe fn run_all_avx2(panels: &Panels, vectors: &[i32], products: &mut [i32]) {
    all_products::<Avx2, 4>(panels, vectors, products);
}

struct Vnni;

impl Instructions for Vnni {
    type Register = __m512i;

    #[inline(always)]
    unsafe fn splat(word: i32) -> __m512i {
        _mm512_set1_epi32(word)
    }

    #[inline(always)]
    unsafe fn multiply_add(sums: __m512i, object: __m512i, queries: __m512i) -> __m512i {
        _mm512_dpbusd_epi32(sums, object, queries)
    }

    #[inline(always)]
    unsafe fn total(sums: __m512i) -> __m512i {
        sums
    }

    #[inline(always)]
    unsafe fn max(left: __m512i, right: __m512i) -> __m512i {
        _mm512_max_epi32(left, right)
    }
}

struct Avx512;

impl Instructions for Avx512 {
    type Register = __m512i;

    #[inline(always)]
    unsafe fn splat(word: i32) -> __m512i {
        _mm512_set1_epi32(word)
    }

    #[inline(always)]
    unsafe fn multiply_add(sums: __m512i, object: __m512i, queries: __m512i) -> __m512i {
        _mm512_add_epi16(sums, _mm512_maddubs_epi16(object, queries))
    }

    #[inline(always)]
    unsafe fn total(sums: __m512i) -> __m512i {
        _mm512_madd_epi16(sums, _mm512_set1_epi16(1))
    }

    #[inline(always)]
    unsafe fn max(left: __m512i, right: __m512i) -> __m512i {
        _mm512_max_epi32(left, right)
    }
}

struct Avx2;

impl Instructions for Avx2 {
    type Register = __m256i;

    #[inline(always)]
    unsafe fn splat(word: i32) -> __m256i {
        _mm256_set1_epi32(word)
    }

    #[inline(always)]
    unsafe fn multiply_add(sums: __m256i, object: __m256i, queries: __m256i) -> __m256i {
        _mm256_add_epi16(sums, _mm256_maddubs_epi16(object, queries))
    }

    #[inline(always)]
    unsafe fn total(sums: __m256i) -> __m256i {
        _mm256_madd_epi16(sums, _mm256_set1_epi16(1))
    }

    #[inline(always)]
    unsafe fn max(left: __m256i, right: __m256i) -> __m256i {
        _mm256_max_epi32(left, right)
    }
}
