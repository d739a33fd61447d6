//! Which vector instructions and threads the kernels use.

use once_cell::race::OnceBool;
use pulp::Arch;
use rayon::prelude::*;

use crate::error::Result;

/// The widest instructions that the processor has. `MVR_DATA_NO_AVX512` stops at AVX2, to measure or test that.
pub fn arch() -> Arch {
    #[cfg(target_arch = "x86_64")]
    if avoids_avx512() {
        return pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3);
    }
    Arch::new()
}

/// Runs `work` with the instructions of [`arch`]. Those reach only code that is inlined, so the closure and whatever
/// it calls in its loops must be marked `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    // A closure that is given to `dispatch` directly is not known to be `FnOnce`, and is called through a shim that
    // may not be inlined.
    arch().dispatch(work)
}

/// Whether the environment has asked to do without AVX-512. It is read once.
pub fn avoids_avx512() -> bool {
    static IS_SET: OnceBool = OnceBool::new();
    IS_SET.get_or_init(|| std::env::var_os("MVR_DATA_NO_AVX512").is_some())
}

/// Calls `visit` with each item, and with scratch space that is used again.
///
/// It runs on the pool that this thread belongs to, or else on this thread alone, as suits a job too small for a pool.
pub fn for_each_here<T: Send, Scratch: Default>(
    items: Vec<T>,
    visit: impl Fn(&mut Scratch, T) -> Result<()> + Sync + Send,
) -> Result<()> {
    if rayon::current_thread_index().is_some() {
        return items.into_par_iter().try_for_each_init(Scratch::default, visit);
    }
    let mut scratch = Scratch::default();
    items.into_iter().try_for_each(|item| visit(&mut scratch, item))
}
