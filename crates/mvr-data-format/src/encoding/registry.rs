//! The encodings that this release knows, by name.

use std::fmt;
use std::str::FromStr;

use super::{Encoding, Layout, Parameters, Trained, TrainingSet, Traits};
use crate::error::{Error, Result};
use crate::text::quoted;

/// A way to quantise vectors: one of [`Self::ALL`]. It parses from its name.
#[derive(Clone, Copy)]
pub struct Quantization {
    name: &'static str,
    traits: fn() -> Traits,
    pub(super) layout: fn(usize, &Parameters) -> Result<Layout>,
    pub(super) train: fn(&mut dyn TrainingSet, &Parameters) -> Result<Trained>,
    pub(super) load: fn(usize, &Trained) -> Result<Box<dyn Encoding>>,
}

#[allow(non_upper_case_globals, reason = "callers choose among them as among an enum's variants")]
impl Quantization {
    /// Every encoding.
    pub const ALL: &[Self] = &[Self::Int8, Self::Binary, Self::Residual];

    /// Whole numbers from -127 to 127, with one scale for each table.
    pub const Int8: Self = Self::of::<super::int8::Int8>("int8");

    /// Each value's sign, eight to a byte.
    pub const Binary: Self = Self::of::<super::sign_bits::SignBits>("binary");

    /// Each vector's centroid, and a code of 1, 2 or 4 bits a value for the rest.
    pub const Residual: Self = Self::of::<super::residual::Residual>("residual");

    const fn of<E: Encoding>(name: &'static str) -> Self {
        Self {
            name,
            traits: E::traits,
            layout: E::layout,
            train: E::train,
            load: |dimension, trained| Ok(Box::new(E::load(dimension, trained)?)),
        }
    }

    /// The encoding's name in manifests and after `--quantize`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// What is true of the encoding whatever its parameters.
    pub fn traits(self) -> Traits {
        (self.traits)()
    }

    /// The feature that a manifest lists under `requires` if a table has this encoding.
    pub fn feature(self) -> String {
        format!("encoding:{self}")
    }
}

impl FromStr for Quantization {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|known| known.name == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|known| known.name).collect();
            Error::invalid(format!("unknown quantisation {}; use one of {}", quoted(name), names.join(", ")))
        })
    }
}

impl PartialEq for Quantization {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Quantization {}

impl fmt::Display for Quantization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Quantization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Quantization").field(&self.name).finish()
    }
}
