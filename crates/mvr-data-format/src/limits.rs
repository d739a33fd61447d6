//! Bounds on what input may ask for. Each is raised through its environment variable.

use crate::error::{Error, Result};
use crate::text::quoted;

/// A bound and the variable that overrides it.
#[derive(Debug, Clone, Copy)]
pub struct Limit {
    variable: &'static str,
    default: u64,
}

/// The bytes of `manifest.json`.
pub const MANIFEST_BYTES: Limit = Limit { variable: "MVR_DATA_MAX_MANIFEST_BYTES", default: 16 << 20 };
/// The bytes of one line or record of a text file.
pub const LINE_BYTES: Limit = Limit { variable: "MVR_DATA_MAX_LINE_BYTES", default: 64 << 20 };
/// The bytes that one compressed batch or array expands to.
pub const BATCH_BYTES: Limit = Limit { variable: "MVR_DATA_MAX_BATCH_BYTES", default: 1 << 30 };
/// The bytes that an archive expands to.
pub const UNPACKED_BYTES: Limit = Limit { variable: "MVR_DATA_MAX_UNPACKED_BYTES", default: 4 << 30 };
/// The bytes of a `checksums.sha256` that is fetched from a server.
pub const LIST_BYTES: Limit = Limit { variable: "MVR_DATA_MAX_LIST_BYTES", default: 256 << 20 };
/// The bytes of any fetched file but `checksums.sha256`.
pub const DOWNLOAD_BYTES: Limit = Limit { variable: "MVR_DATA_MAX_DOWNLOAD_BYTES", default: 1 << 30 };
/// The bytes that the cache of fetched files keeps.
pub const CACHE_BYTES: Limit = Limit { variable: "MVR_DATA_CACHE_BYTES", default: 20 << 30 };

impl Limit {
    /// This limit with a default of at least `floor`.
    pub fn at_least(self, floor: u64) -> Self {
        Self { default: self.default.max(floor), ..self }
    }

    /// The environment variable that sets it.
    pub fn variable(self) -> &'static str {
        self.variable
    }

    /// The bound in force.
    pub fn value(self) -> Result<u64> {
        let Some(text) = std::env::var_os(self.variable) else { return Ok(self.default) };
        let text = text.to_string_lossy();
        let mistyped =
            |_| Error::invalid(format!("{} must be a whole number of bytes, not {}", self.variable, quoted(&text)));
        text.parse().map_err(mistyped)
    }

    /// Refuses `amount` if it is past the bound. `what` is the subject of the message.
    ///
    /// The error has no rule code, because a package that passes a limit may well be valid.
    pub fn check(self, amount: u64, what: &str) -> Result<()> {
        let bound = self.value()?;
        if amount > bound {
            let message = format!("{what} is past the limit of {bound}; set {} to raise it", self.variable);
            return Err(Error::invalid(message));
        }
        Ok(())
    }
}
