//! The parameters, and the bytes of a code: the centroid's number, the weights, the parts, and perhaps the length.

use serde_json::Value;

use crate::encoding::Parameters;
use crate::error::{Error, Result};

/// Above this, the bounded sample would have too few vectors to train on.
const MOST_DIMENSIONS: usize = 1 << 14;
const DEFAULT_BITS: u64 = 2;

/// The position of the byte that chooses the gain and the scale, and of the first part.
pub(super) const WEIGHTS_BYTE: usize = 2;
pub(super) const FIRST_PART: usize = 3;

#[derive(Debug, Clone, Copy)]
pub(super) struct Form {
    pub(super) dimension: usize,
    pub(super) bits: usize,
    /// Whether every vector has length 1, so that none is stored.
    pub(super) unit: bool,
}

impl Form {
    pub(super) fn new(dimension: usize, parameters: &Parameters) -> Result<Self> {
        let unit = parameters.get("unit").and_then(Value::as_bool);
        let unit = unit.ok_or_else(|| Error::invalid("residual needs unit, which is true or false"))?;
        Self::with_bits(dimension, parameters.get("bits").unwrap_or(&Value::Null), unit)
    }

    /// The form that a user has asked for, until the vectors' lengths are known.
    pub(super) fn chosen(dimension: usize, chosen: &Parameters) -> Result<Self> {
        Self::with_bits(dimension, chosen.get("bits").unwrap_or(&DEFAULT_BITS.into()), true)
    }

    fn with_bits(dimension: usize, bits: &Value, unit: bool) -> Result<Self> {
        let Some(bits @ (1 | 2 | 4)) = bits.as_u64() else {
            return Err(Error::invalid(format!("residual takes 1, 2 or 4 bits, not {bits}")));
        };
        if !(1..=MOST_DIMENSIONS).contains(&dimension) {
            return Err(Error::invalid(format!("residual takes a dimension up to {MOST_DIMENSIONS}, not {dimension}")));
        }
        Ok(Self { dimension, bits: bits as usize, unit })
    }

    pub(super) fn parameters(self) -> Parameters {
        Parameters::from_iter([("bits".into(), self.bits.into()), ("unit".into(), self.unit.into())])
    }

    /// The values that one byte stands for.
    #[inline(always)]
    pub(super) fn part_width(self) -> usize {
        8 / self.bits
    }

    #[inline(always)]
    pub(super) fn parts(self) -> usize {
        self.dimension.div_ceil(self.part_width())
    }

    /// The dimension, rounded up to whole parts.
    #[inline(always)]
    pub(super) fn padded(self) -> usize {
        self.parts() * self.part_width()
    }

    #[inline(always)]
    pub(super) fn code_bytes(self) -> usize {
        FIRST_PART + self.parts() + if self.unit { 0 } else { 2 }
    }
}
