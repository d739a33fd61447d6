//! `mvrdata validate`.

use mvr_data::{PackageSource, Result, ValidateOptions, validate};
use mvr_data_remote::Location;

use crate::outcome::Outcome;

/// Check a package against the format's rules
#[derive(clap::Args)]
#[command(after_help = "\
It verifies the files that it reads. At an address, it fetches them from the server.

Examples:
  mvrdata validate scifact --detail
  mvrdata validate scifact-colbert --against scifact-raw")]
pub(super) struct Validate {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// Hash every file afresh, and check payloads and indexes too
    #[arg(short, long)]
    detail: bool,
    /// Check that another package has the same IDs, judgments and source
    #[arg(long, value_name = "OTHER_PKG")]
    against: Option<Location>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Validate {
    pub(super) fn run(self) -> Result<Outcome> {
        let against = self.against.map(|other| other.to_reader()).transpose()?;
        let options = ValidateOptions::default().with_detail(self.detail).with_against(against);
        let report = validate(self.package.clone(), &options)?;
        let failed = !report.valid;
        if self.json {
            return Ok(Outcome { failed, ..Outcome::json(&report)? });
        }
        let mut outcome = Outcome { failed, ..Outcome::default() };
        for issue in &report.issues {
            outcome.line(issue.to_string());
        }
        let verdict = if failed { "not valid" } else { "valid" };
        outcome.line(format!("{}: {verdict}", self.package));
        Ok(outcome)
    }
}
