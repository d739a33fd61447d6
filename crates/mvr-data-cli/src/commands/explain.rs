//! `mvrdata explain`.

use mvr_data::text::{in_columns, printable};
use mvr_data::{PackageSource, Result};
use mvr_data_remote::Location;
use mvr_data_search::{Metric, explain};

use crate::outcome::Outcome;

/// Show each query token's best match in an object
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  mvrdata explain scifact-colbert 3 14717500")]
pub(super) struct Explain {
    /// The Embedded package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// The query's ID
    query_id: String,
    /// The object's ID
    object_id: String,
    /// dot, cosine or l2, as for search [default: dot, if the manifest's scoring is chamfer or maxsim]
    #[arg(long)]
    metric: Option<Metric>,
}

/// A vector's position, and its token if that is stored.
fn label(position: usize, token: Option<&str>) -> String {
    format!("{position:>4} {}", printable(token.unwrap_or_default()))
}

impl Explain {
    pub(super) fn run(self) -> Result<Outcome> {
        let (package, unsealed) = self.package.to_reader()?.verified()?;
        let matches = explain(&package, &self.query_id, &self.object_id, self.metric)?;
        let mut rows = vec![["query vector", "object vector", "similarity"].map(String::from).into()];
        for found in &matches {
            let query = label(found.query_vector, found.query_token.as_deref());
            let object = label(found.object_vector, found.object_token.as_deref());
            rows.push(vec![query, object, format!("{:>10.4}", found.similarity)]);
        }
        let score: f64 = matches.iter().map(|found| found.similarity).sum();
        rows.push(vec!["score".into(), String::new(), format!("{score:>10.4}")]);

        let warnings = unsealed.into_iter().chain(package.token_warning()?).collect();
        let mut outcome = Outcome { warnings, ..Outcome::default() };
        in_columns(&rows).iter().for_each(|line| outcome.line(line));
        Ok(outcome)
    }
}
