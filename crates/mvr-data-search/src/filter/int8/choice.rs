//! Which 8-bit kernel this processor runs.

use mvr_data::text::{listed, quoted};
use mvr_data::{Error, Result};

use super::kernel::Kernel;
#[cfg(target_arch = "aarch64")]
use super::neon::KERNELS;
#[cfg(target_arch = "x86_64")]
use super::x86::KERNELS;

#[cfg(not(any(target_arch = "aarch64", target_arch = "x86_64")))]
static KERNELS: [Kernel; 0] = [];

/// The environment variable that names a kernel, or is `off`.
const VARIABLE: &str = "MVR_DATA_SEARCH_FILTER";

impl Kernel {
    /// The kernels that this processor can run, fastest first.
    pub(crate) fn available() -> impl Iterator<Item = &'static Self> {
        KERNELS.iter().filter(|kernel| (kernel.is_supported)())
    }

    /// The fastest kernel, unless the environment asks for another or for none.
    pub(crate) fn chosen() -> Result<Option<&'static Self>> {
        let Some(name) = std::env::var_os(VARIABLE) else { return Ok(Self::available().next()) };
        let named = Self::available().find(|kernel| name == kernel.name);
        if named.is_none() && name != "off" {
            let choices = listed(Self::available().map(|kernel| kernel.name).chain(["off"]));
            let name = quoted(&name.to_string_lossy());
            return Err(Error::invalid(format!("{VARIABLE} is {name}; on this processor it can be {choices}")));
        }
        Ok(named)
    }
}
