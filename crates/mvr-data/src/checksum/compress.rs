//! SHA-256's compression function (FIPS 180-4), with a different message in each vector lane.

use pulp::{Simd, WithSimd};

pub(super) const MOST_LANES: usize = 16;
pub(super) const BLOCK_BYTES: usize = 64;

/// The first 32 bits of the fractions of the square or cube roots of the first primes.
const fn root_fractions<const N: usize>(degree: u32) -> [u32; N] {
    let mut fractions = [0; N];
    let mut found = 0;
    let mut number = 2u128;
    while found < N {
        let mut divisor = 2;
        while !number.is_multiple_of(divisor) {
            divisor += 1;
        }
        if divisor == number {
            let mut root = 0u128;
            let mut bit = 1 << 36;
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

pub(super) const INITIAL: State = root_fractions(2);
pub(super) const ROUND_CONSTANTS: [u32; 64] = root_fractions(3);

/// The hash of a message's blocks so far.
pub(super) type State = [u32; 8];
/// Consecutive blocks of one message.
pub(super) type Blocks<'a> = &'a [[u8; BLOCK_BYTES]];

pub(super) struct LaneCount;

impl WithSimd for LaneCount {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::U32_LANES
    }
}

/// Compresses the same number of blocks into each state. There are at most as many as a register has lanes.
pub(super) struct Compress<'a> {
    pub(super) states: &'a mut [State],
    pub(super) blocks: &'a [Blocks<'a>],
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

#[inline(always)]
fn swap_bytes<S: Simd>(simd: S, word: S::u32s) -> S::u32s {
    let high = simd.and_u32s(rotate(simd, word, 8), simd.splat_u32s(0xff00_ff00));
    simd.or_u32s(high, simd.and_u32s(rotate(simd, word, 24), simd.splat_u32s(0x00ff_00ff)))
}

/// Evaluates an expression for 0 to 15, into an array. A loop would not be unrolled, and the words would leave the
/// registers.
macro_rules! sixteen {
    ($at:ident => $value:expr) => { sixteen!($at => $value; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15) };
    ($at:ident => $value:expr; $($number:literal)*) => { [$({ let $at: usize = $number; $value }),*] };
}
#[cfg(target_arch = "x86_64")]
pub(super) use sixteen;

/// Zips the first half of the rows with the second. Doing so once for each bit of their number transposes a square.
#[inline(always)]
fn shuffle<S: Simd>(rows: [S::u32s; 16]) -> [S::u32s; 16] {
    let lanes = S::U32_LANES;
    sixteen!(row => {
        let pair = [rows[row % lanes / 2], rows[row % lanes / 2 + lanes / 2]];
        let pair: &[u32] = bytemuck::cast_slice(&pair);
        vector::<S>(&sixteen!(lane => pair[(lane % 2 * lanes + row % 2 * lanes / 2 + lane / 2) % (2 * lanes)]))
    })
}

/// The words of each lane's block from `first` on, as many as there are lanes.
#[inline(always)]
fn square<S: Simd>(simd: S, blocks: &[&[u8; BLOCK_BYTES]; MOST_LANES], first: usize) -> [S::u32s; 16] {
    let mut rows = sixteen!(lane => {
        swap_bytes(simd, bytemuck::pod_read_unaligned(&blocks[lane % S::U32_LANES][first * 4..][..S::U32_LANES * 4]))
    });
    sixteen!(bit => if bit < S::U32_LANES.ilog2() as usize { rows = shuffle::<S>(rows) });
    rows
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

/// The word of the schedule that comes 16 after the one at `at`.
#[inline(always)]
fn next_word<S: Simd>(simd: S, window: &[S::u32s; 16], at: usize) -> S::u32s {
    let early = window[(at + 1) % 16];
    let late = window[(at + 14) % 16];
    let early = simd.add_u32s(window[at], mix(simd, early, [7, 18], shift(simd, early, 3)));
    simd.add_u32s(early, simd.add_u32s(window[(at + 9) % 16], mix(simd, late, [17, 19], shift(simd, late, 10))))
}

impl WithSimd for Compress<'_> {
    type Output = ();

    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "loops over constant ranges are what keeps the words in registers")]
    fn with_simd<S: Simd>(self, simd: S) {
        // Idle lanes hash a copy, whose result is never read.
        let last = self.states.len() - 1;
        let by_lane = sixteen!(lane => self.blocks[lane.min(last)]);
        let mut state = [simd.splat_u32s(0); 8];
        for word in 0..8 {
            state[word] = vector::<S>(&sixteen!(lane => self.states[lane.min(last)][word]));
        }
        for block in 0..by_lane[0].len() {
            let blocks = sixteen!(lane => &by_lane[lane][block]);
            let mut columns = [simd.splat_u32s(0); 16];
            let mut window = sixteen!(at => {
                if at.is_multiple_of(S::U32_LANES) {
                    columns = square(simd, &blocks, at);
                }
                columns[at % S::U32_LANES]
            });
            let mut working = state;
            for (quarter, constants) in ROUND_CONSTANTS.as_chunks::<16>().0.iter().enumerate() {
                // A round waits for the one before it, and the schedule's next word fills that time.
                sixteen!(at => {
                    working = round(simd, working, window[at], constants[at]);
                    if quarter < 3 {
                        window[at] = next_word(simd, &window, at);
                    }
                });
            }
            for word in 0..8 {
                state[word] = simd.add_u32s(state[word], working[word]);
            }
        }
        for word in 0..8 {
            for (of_lane, &value) in self.states.iter_mut().zip(bytemuck::cast_slice(&state[word..=word])) {
                of_lane[word] = value;
            }
        }
    }
}
