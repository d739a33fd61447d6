//! Which of our SHA-256 kernels is fastest for a number of messages, and whether it beats `ring`.
//!
//! That differs between processors that have the same instructions, so each process times them once, in under a
//! millisecond. The answer changes the speed, and never a digest.

use std::hint::black_box;
use std::time::Instant;

use once_cell::race::OnceBox;
use pulp::Arch;

use super::compress::{BLOCK_BYTES, Blocks, Compress, INITIAL, LaneCount, MOST_LANES, State};
#[cfg(target_arch = "x86_64")]
use super::extensions::Extensions;
use crate::cpu;

/// The length of the messages that are timed, and how often. The best time counts.
const TRIAL_BLOCKS: usize = 32;
const TRIALS: usize = 8;
/// A kernel must take less than this share of `ring`'s time, or of a narrower kernel's, to be chosen over it.
const MARGIN: f64 = 0.9;

/// A way to compress blocks of several messages at once.
#[derive(Debug, Clone, Copy)]
pub(super) enum Kernel {
    /// A message in each lane of a vector register.
    Vectors(Arch),
    /// Half-width registers keep AVX-512's rotations, and have one more port to run on.
    #[cfg(target_arch = "x86_64")]
    HalfVectors(pulp::x86::V4),
    #[cfg(target_arch = "x86_64")]
    Extensions(Extensions),
}

impl Kernel {
    /// The kernels that this processor can run, narrowest first.
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, clippy::vec_init_then_push))]
    pub(super) fn available(arch: Arch, may_use_extensions: bool) -> Vec<Self> {
        let mut kernels = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            kernels.extend(Extensions::detect().filter(|_| may_use_extensions).map(Self::Extensions));
            if let Arch::V4(simd) = arch {
                kernels.push(Self::HalfVectors(simd));
            }
        }
        kernels.push(Self::Vectors(arch));
        kernels
    }

    /// The number of messages that it takes at once.
    fn width(self) -> usize {
        match self {
            Self::Vectors(arch) => arch.dispatch(LaneCount),
            #[cfg(target_arch = "x86_64")]
            Self::HalfVectors(_) => MOST_LANES / 2,
            #[cfg(target_arch = "x86_64")]
            Self::Extensions(_) => 2,
        }
    }

    /// Compresses the same number of blocks into each state.
    pub(super) fn compress(self, states: &mut [State], blocks: &[Blocks<'_>]) {
        let width = self.width();
        for (states, blocks) in states.chunks_mut(width).zip(blocks.chunks(width)) {
            match self {
                Self::Vectors(arch) => arch.dispatch(Compress { states, blocks }),
                #[cfg(target_arch = "x86_64")]
                Self::HalfVectors(simd) => simd.vectorize(
                    #[inline(always)]
                    || pulp::WithSimd::with_simd(Compress { states, blocks }, *simd),
                ),
                #[cfg(target_arch = "x86_64")]
                Self::Extensions(extensions) => extensions.compress(states, blocks),
            }
        }
    }
}

/// The fastest kernel for some number of messages.
#[derive(Debug, Clone, Copy)]
pub(super) struct Choice {
    pub(super) kernel: Kernel,
    /// The kernel's time for the messages, divided by the time that `ring` takes for one after another.
    pub(super) time: f64,
}

/// A [`Choice`] for one message, for two, and so on.
#[derive(Debug)]
pub(super) struct Choices(pub(super) [Choice; MOST_LANES]);

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

impl Choices {
    /// This processor's. `MVR_DATA_SHA_LANES` asks for those of one without SHA extensions.
    pub(super) fn measured() -> &'static Self {
        static CHOICES: [OnceBox<Choices>; 2] = [const { OnceBox::new() }; 2];
        let may_use_extensions = std::env::var_os("MVR_DATA_SHA_LANES").is_none();
        CHOICES[usize::from(may_use_extensions)].get_or_init(|| Box::new(Self::measure(may_use_extensions)))
    }

    fn measure(may_use_extensions: bool) -> Self {
        /// About how much slower `ring` is without the extensions. It cannot be told to leave them alone.
        const SLOWDOWN: f64 = 4.0;
        let kernels = Kernel::available(cpu::arch(), may_use_extensions);
        let message = [[0; BLOCK_BYTES]; TRIAL_BLOCKS];
        // For each kernel, the time of one message and of all that it takes.
        let mut times = vec![[f64::INFINITY; 2]; kernels.len()];
        let mut ring = f64::INFINITY;
        for _ in 0..TRIALS {
            let hash = || ring::digest::digest(&ring::digest::SHA256, black_box(message.as_flattened()));
            ring = ring.min(seconds(|| _ = black_box(hash())) * if may_use_extensions { 1.0 } else { SLOWDOWN });
            for (kernel, times) in kernels.iter().zip(&mut times) {
                for (time, count) in times.iter_mut().zip([1, kernel.width()]) {
                    let (states, blocks) = (&mut [INITIAL; MOST_LANES][..count], &[&message[..]; MOST_LANES][..count]);
                    *time = time.min(seconds(|| kernel.compress(black_box(states), black_box(blocks))));
                }
            }
        }
        Self::of_times(&kernels, &times, ring)
    }

    fn of_times(kernels: &[Kernel], times: &[[f64; 2]], ring: f64) -> Self {
        Self(std::array::from_fn(|index| {
            let count = index + 1;
            let choices = kernels.iter().zip(times).map(|(&kernel, &[alone, full])| {
                let has_one_left = count % kernel.width() == 1;
                let full_calls = count.div_ceil(kernel.width()) - usize::from(has_one_left);
                let seconds = full * full_calls as f64 + if has_one_left { alone } else { 0.0 };
                Choice { kernel, time: seconds / (ring * count as f64) }
            });
            let none = Choice { kernel: kernels[0], time: f64::INFINITY };
            choices.fold(none, |best, wider| if wider.time < MARGIN * best.time { wider } else { best })
        }))
    }

    /// The choice for this many messages, of which there is at least one.
    pub(super) fn of(&self, messages: usize) -> Choice {
        self.0[messages - 1]
    }

    /// How many of some `messages` to hash at once, if that is faster than `ring`.
    pub(super) fn width_for(&self, messages: usize) -> Option<usize> {
        let mut best = (None, 1.0);
        for width in 2..=messages.min(MOST_LANES) {
            if self.of(width).time < MARGIN * best.1 {
                best = (Some(width), self.of(width).time);
            }
        }
        // A kernel's spare lanes are free.
        best.0.map(|width| width.max(self.of(width).kernel.width()).min(messages))
    }
}

/// The choices, and how many of some `messages` to hash at once, if that is faster than `ring`.
pub(super) fn lanes_for(messages: usize) -> Option<(&'static Choices, usize)> {
    let choices = (messages > 1).then(Choices::measured)?;
    Some((choices, choices.width_for(messages)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_is_chosen_only_for_as_many_messages_as_make_it_win() {
        let kernel = Kernel::Vectors(Arch::new());
        let width = kernel.width();
        let taking = |ring_times: f64| Choices::of_times(&[kernel], &[[ring_times; 2]], 1.0);
        assert_eq!(taking(width as f64).width_for(100), None);
        if width >= 4 {
            assert_eq!([2, 3, 100].map(|messages| taking(2.5).width_for(messages)), [None, Some(3), Some(width)]);
        }
    }
}
