//! Which vector instructions the kernels use.

use once_cell::race::OnceBool;
use pulp::Arch;

/// The widest instructions that the processor has. `MVR_DATA_NO_AVX512` stops at AVX2, to measure or test that.
pub fn arch() -> Arch {
    #[cfg(target_arch = "x86_64")]
    if avoids_avx512() {
        return pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3);
    }
    Arch::new()
}

/// Whether the environment has asked to do without AVX-512. It is read once.
pub fn avoids_avx512() -> bool {
    static IS_SET: OnceBool = OnceBool::new();
    IS_SET.get_or_init(|| std::env::var_os("MVR_DATA_NO_AVX512").is_some())
}
