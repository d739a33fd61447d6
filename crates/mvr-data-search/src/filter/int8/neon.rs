//! The integer kernel of Arm, for processors with NEON's dot product: Apple's, Graviton 2 and later ones.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn, reason = "each operation needs only what its trait requires")]

use std::arch::aarch64::{int32x4_t, vdupq_n_s32, vmaxq_s32};
use std::arch::{asm, is_aarch64_feature_detected};

use super::kernel::{Instructions, Kernel, Panels, Sums, all_products, best_products};
use crate::prefetch::Upcoming;

pub(super) static KERNELS: [Kernel; 1] = [Kernel {
    name: "neon",
    // An instruction does four times the multiply-adds. This is a cautious guess from that, not a measurement.
    speedup: 3.0,
    sums: Sums::Bits32,
    offset: 0,
    lanes: Neon::LANES,
    is_supported: || is_aarch64_feature_detected!("dotprod"),
    run: run_neon,
    run_all: run_all_neon,
}];

#[target_feature(enable = "dotprod")]
unsafe fn run_neon(panels: &Panels, objects: &[&[i32]], best: &mut [i32], upcoming: Upcoming) {
    best_products::<Neon, 8, 4, 2>(panels, objects, best, upcoming);
}

#[target_feature(enable = "dotprod")]
unsafe fn run_all_neon(panels: &Panels, vectors: &[i32], products: &mut [i32]) {
    all_products::<Neon, 8>(panels, vectors, products);
}

/// Rust has no stable intrinsic for this instruction.
#[inline]
#[target_feature(enable = "dotprod")]
unsafe fn signed_dot(mut sums: int32x4_t, left: int32x4_t, right: int32x4_t) -> int32x4_t {
    asm!(
        "sdot {sums:v}.4s, {left:v}.16b, {right:v}.16b",
        sums = inout(vreg) sums,
        left = in(vreg) left,
        right = in(vreg) right,
        options(pure, nomem, nostack, preserves_flags),
    );
    sums
}

struct Neon;

impl Instructions for Neon {
    type Register = int32x4_t;

    #[inline(always)]
    unsafe fn splat(word: i32) -> int32x4_t {
        vdupq_n_s32(word)
    }

    #[inline(always)]
    unsafe fn multiply_add(sums: int32x4_t, object: int32x4_t, queries: int32x4_t) -> int32x4_t {
        signed_dot(sums, object, queries)
    }

    #[inline(always)]
    unsafe fn total(sums: int32x4_t) -> int32x4_t {
        sums
    }

    #[inline(always)]
    unsafe fn max(left: int32x4_t, right: int32x4_t) -> int32x4_t {
        vmaxq_s32(left, right)
    }
}
