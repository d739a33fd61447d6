//! SHA-256's compression function on x86's SHA extensions, for several messages at once.
//!
//! Each round waits for the one before it, so one message leaves the unit idle half of the time. Another fills that.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};

use super::compress::{Blocks, ROUND_CONSTANTS, State, sixteen};

/// Proof that the processor has the extensions.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extensions(());

impl Extensions {
    pub(super) fn detect() -> Option<Self> {
        (is_x86_feature_detected!("sha") && is_x86_feature_detected!("sse4.1")).then_some(Self(()))
    }

    /// Compresses the same number of blocks into each of one or two states.
    pub(super) fn compress(self, states: &mut [State], blocks: &[Blocks<'_>]) {
        // SAFETY: `self` shows that the processor has the instructions.
        unsafe { if states.len() == 1 { interleaved::<1>(states, blocks) } else { interleaved::<2>(states, blocks) } }
    }
}

#[target_feature(enable = "sha,sse4.1")]
#[allow(clippy::needless_range_loop, reason = "loops over constant ranges are what keeps the words in registers")]
fn interleaved<const N: usize>(states: &mut [State], blocks: &[Blocks<'_>]) {
    let to_big_endian: __m128i = cast([3u8, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12]);
    let constants: [__m128i; 16] = cast(ROUND_CONSTANTS);
    // The instructions take the state in two registers, in this order.
    let mut halves: [[__m128i; 2]; N] = std::array::from_fn(|message| {
        let [a, b, c, d, e, f, g, h] = states[message];
        cast([f, e, b, a, h, g, d, c])
    });
    for block in 0..blocks[0].len() {
        let mut working = halves;
        // The last 16 words of each message's schedule.
        let mut windows = [[_mm_setzero_si128(); 4]; N];
        sixteen!(step => for message in 0..N {
            let window = &mut windows[message];
            window[step % 4] = if step < 4 {
                _mm_shuffle_epi8(pod_read_unaligned(&blocks[message][block][step * 16..][..16]), to_big_endian)
            } else {
                let [oldest, old, recent, last] = [step, step + 1, step + 2, step + 3].map(|at| window[at % 4]);
                let partial = _mm_add_epi32(_mm_sha256msg1_epu32(oldest, old), _mm_alignr_epi8::<4>(last, recent));
                _mm_sha256msg2_epu32(partial, last)
            };
            let inputs = _mm_add_epi32(window[step % 4], constants[step]);
            let [abef, cdgh] = &mut working[message];
            *cdgh = _mm_sha256rnds2_epu32(*cdgh, *abef, inputs);
            *abef = _mm_sha256rnds2_epu32(*abef, *cdgh, _mm_shuffle_epi32::<0x0e>(inputs));
        });
        for message in 0..N {
            for half in 0..2 {
                halves[message][half] = _mm_add_epi32(halves[message][half], working[message][half]);
            }
        }
    }
    for (state, halves) in states.iter_mut().zip(halves) {
        let [f, e, b, a, h, g, d, c] = cast(halves);
        *state = [a, b, c, d, e, f, g, h];
    }
}
