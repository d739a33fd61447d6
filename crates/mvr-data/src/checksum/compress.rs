//! SHA-256's compression function (FIPS 180-4), with another message in each vector lane.

use pulp::{Simd, WithSimd};

pub(super) const MOST_LANES: usize = 16;
pub(super) const BLOCK_BYTES: usize = 64;

/// The first 32 bits of the fractions of the square or cube roots of the first primes.
const fn root_fractions<const N: usize>(degree: u32) -> [u32; N] {
    let (mut fractions, mut found, mut number) = ([0; N], 0, 2u128);
    while found < N {
        let mut divisor = 2;
        while number % divisor != 0 {
            divisor += 1;
        }
        if divisor == number {
            let (mut root, mut bit) = (0u128, 1 << 36);
            while bit > 0 {
                if (root + bit).pow(degree) <= number << (32 * degree) {
                    root += bit;
                }
                bit >>= 1;
            }
            fractions[found] = root as u32;
            found += 1;
        }
        number += 1;
    }
    fractions
}

pub(super) const INITIAL: [u32; 8] = root_fractions(2);
const ROUND_CONSTANTS: [u32; 64] = root_fractions(3);

/// By word, then lane.
pub(super) type States = [[u32; MOST_LANES]; 8];

pub(super) struct LaneCount;

impl WithSimd for LaneCount {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::U32_LANES
    }
}

/// Takes the same number of blocks into each lane's state.
pub(super) struct Compress<'a> {
    pub(super) states: &'a mut States,
    pub(super) blocks: [&'a [[u8; BLOCK_BYTES]]; MOST_LANES],
}

#[inline(always)]
fn vector<S: Simd>(lanes: &[u32; MOST_LANES]) -> S::u32s {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&lanes[..S::U32_LANES]))
}

#[inline(always)]
fn shift<S: Simd>(simd: S, word: S::u32s, bits: u32) -> S::u32s {
    simd.wrapping_dyn_shr_u32s(word, simd.splat_u32s(bits))
}

#[inline(always)]
fn rotate<S: Simd>(simd: S, word: S::u32s, bits: u32) -> S::u32s {
    simd.or_u32s(shift(simd, word, bits), simd.wrapping_dyn_shl_u32s(word, simd.splat_u32s(32 - bits)))
}

/// The standard's four sigma functions.
#[inline(always)]
fn mix<S: Simd>(simd: S, word: S::u32s, rotations: [u32; 2], third: S::u32s) -> S::u32s {
    simd.xor_u32s(simd.xor_u32s(rotate(simd, word, rotations[0]), rotate(simd, word, rotations[1])), third)
}

#[inline(always)]
fn round<S: Simd>(simd: S, [a, b, c, d, e, f, g, h]: [S::u32s; 8], word: S::u32s, constant: u32) -> [S::u32s; 8] {
    let choice = simd.xor_u32s(g, simd.and_u32s(e, simd.xor_u32s(f, g)));
    let majority = simd.or_u32s(simd.and_u32s(a, b), simd.and_u32s(c, simd.or_u32s(a, b)));
    let input = simd.add_u32s(h, simd.add_u32s(word, simd.splat_u32s(constant)));
    let first = simd.add_u32s(simd.add_u32s(input, choice), mix(simd, e, [6, 11], rotate(simd, e, 25)));
    let second = simd.add_u32s(majority, mix(simd, a, [2, 13], rotate(simd, a, 22)));
    [simd.add_u32s(first, second), a, b, c, simd.add_u32s(d, first), e, f, g]
}

impl WithSimd for Compress<'_> {
    type Output = ();

    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "loops over constant ranges are what keeps the words in registers")]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut state = [simd.splat_u32s(0); 8];
        for word in 0..8 {
            state[word] = vector::<S>(&self.states[word]);
        }
        let (mut transposed, mut schedule) = ([[0; MOST_LANES]; 16], [simd.splat_u32s(0); 64]);
        for block in 0..self.blocks[0].len() {
            for lane in 0..S::U32_LANES {
                for (word, bytes) in self.blocks[lane][block].as_chunks().0.iter().enumerate() {
                    transposed[word][lane] = u32::from_be_bytes(*bytes);
                }
            }
            for at in 0..16 {
                schedule[at] = vector::<S>(&transposed[at]);
            }
            for at in 16..64 {
                let (early, late) = (schedule[at - 15], schedule[at - 2]);
                let early = simd.add_u32s(schedule[at - 16], mix(simd, early, [7, 18], shift(simd, early, 3)));
                let late = simd.add_u32s(schedule[at - 7], mix(simd, late, [17, 19], shift(simd, late, 10)));
                schedule[at] = simd.add_u32s(early, late);
            }
            let mut working = state;
            for eighth in 0..8 {
                for at in 0..8 {
                    working = round(simd, working, schedule[eighth * 8 + at], ROUND_CONSTANTS[eighth * 8 + at]);
                }
            }
            for word in 0..8 {
                state[word] = simd.add_u32s(state[word], working[word]);
            }
        }
        for word in 0..8 {
            self.states[word][..S::U32_LANES].copy_from_slice(bytemuck::cast_slice(&state[word..=word]));
        }
    }
}
