//! How two vectors are compared.

use std::str::FromStr;

use mvr_data::internal::quoted;
use mvr_data::{Error, Result};

/// An object's score is the sum, over the query's vectors, of the best of this with any of the object's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The dot product.
    Dot,
    /// The cosine, which is 0 for a vector of zeros.
    Cosine,
    /// Minus the Euclidean distance.
    L2,
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "dot" => Ok(Self::Dot),
            "cosine" => Ok(Self::Cosine),
            "l2" => Ok(Self::L2),
            _ => Err(Error::invalid(format!("{} is no metric; use dot, cosine or l2", quoted(name)))),
        }
    }
}

impl Metric {
    /// The metric that a manifest's `scoring` stands for.
    pub(crate) fn of_scoring(scoring: &str) -> Result<Self> {
        if ["chamfer", "maxsim"].iter().any(|name| scoring.eq_ignore_ascii_case(name)) {
            return Ok(Self::Dot);
        }
        let advice = "choose one with --metric (metric=): dot, cosine or l2";
        Err(Error::invalid(format!("its scoring, {}, does not say which metric to use; {advice}", quoted(scoring))))
    }
}
