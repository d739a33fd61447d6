//! Bounds on what input may ask for. Each is raised through its environment variable.

use crate::error::{Error, Result};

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

impl Limit {
    /// The same limit with a default of at least `floor`.
    pub fn at_least(self, floor: u64) -> Self {
        Self { default: self.default.max(floor), ..self }
    }

    /// The bound in force.
    pub fn value(self) -> Result<u64> {
        let Ok(text) = std::env::var(self.variable) else { return Ok(self.default) };
        text.parse().map_err(|_| Error::invalid(format!("{} must be a whole number, not {text:?}", self.variable)))
    }

    /// Refuses `amount` if it is past the bound. `what` is the subject of the message.
    pub fn check(self, amount: u64, what: &str) -> Result<()> {
        match self.value()? {
            bound if amount > bound => {
                Err(Error::invalid(format!("{what} is past the limit of {bound}; set {} to raise it", self.variable)))
            }
            _ => Ok(()),
        }
    }
}
