//! How two vectors are compared.

use mvr_data::error::InFile;
use mvr_data::text::quoted;
use mvr_data::{DataReader, Error, Result, TableRole, spelling};
use strum::{EnumString, IntoStaticStr};

/// The similarity of two vectors.
///
/// An object's MaxSim score is the sum, over the query's vectors, of each one's best similarity with the object's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_metric)]
#[non_exhaustive]
pub enum Metric {
    /// The dot product.
    Dot,
    /// The cosine, which is 0 for a vector of zeros.
    Cosine,
    /// Minus the Euclidean distance.
    L2,
}

mvr_data::named_arguments!(Metric);

fn unknown_metric(name: &str) -> Error {
    Error::invalid(format!("unknown metric {}; use dot, cosine or l2", quoted(name)))
}

impl Metric {
    /// The user's choice, or else the package's own metric.
    pub(crate) fn chosen_or_of(chosen: Option<Self>, package: &DataReader) -> Result<Self> {
        // Choosing a metric is no cure for vectors that cannot be decoded.
        package.codec(TableRole::base())?;
        let scoring = package.manifest().scoring().unwrap_or_default();
        chosen.map_or_else(|| Self::of_scoring(scoring).in_file(package.root_path()), Ok)
    }

    /// The metric that a manifest's `scoring` stands for.
    pub fn of_scoring(scoring: &str) -> Result<Self> {
        if ["chamfer", "maxsim"].iter().any(|name| scoring.eq_ignore_ascii_case(name)) {
            return Ok(Self::Dot);
        }
        let advice = format!("choose dot, cosine or l2 with {}", spelling::option("metric"));
        Err(Error::invalid(format!("its scoring, {}, does not say which metric to use; {advice}", quoted(scoring))))
    }
}
