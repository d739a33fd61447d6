//! From float16 to float32, in less than half the time that the `half` crate takes on x86-64.
#![allow(unsafe_code)]

use half::f16;
use half::slice::HalfFloatSliceExt;

/// Appends the values of `halves`.
#[inline(always)]
pub(super) fn extend_from_halves(out: &mut Vec<f32>, halves: &[f16]) {
    #[cfg(target_arch = "x86_64")]
    let halves = if is_x86_feature_detected!("f16c") {
        let (eights, rest) = halves.as_chunks();
        // SAFETY: the processor has the instructions.
        unsafe { extend_with_f16c(out, eights) };
        rest
    } else {
        halves
    };
    let start = out.len();
    out.resize(start + halves.len(), 0.0);
    halves.convert_to_f32_slice(&mut out[start..]);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "f16c")]
fn extend_with_f16c(out: &mut Vec<f32>, eights: &[[f16; 8]]) {
    use std::arch::x86_64::{_mm256_cvtph_ps, _mm256_storeu_ps};
    out.reserve(8 * eights.len());
    for (room, &eight) in out.spare_capacity_mut().chunks_exact_mut(8).zip(eights) {
        // SAFETY: there is room for eight values.
        unsafe { _mm256_storeu_ps(room.as_mut_ptr().cast(), _mm256_cvtph_ps(bytemuck::cast(eight))) };
    }
    // SAFETY: the loop has written this many values, for which room was reserved.
    unsafe { out.set_len(out.len() + 8 * eights.len()) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_is_converted_exactly_after_what_is_there() {
        let halves = Vec::from_iter((3..=u16::MAX).map(f16::from_bits).filter(|half| !half.is_nan()));
        let mut floats = vec![7.0];
        extend_from_halves(&mut floats, &halves);
        let expected = [7.0].into_iter().chain(halves.iter().map(|half| half.to_f32_const()));
        assert!(floats.into_iter().map(f32::to_bits).eq(expected.map(f32::to_bits)));
    }
}
