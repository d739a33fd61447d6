//! `mvrdata validate`.

use mvr_data::{PackageSource, Result, ValidateOptions, validate};
use mvr_data_remote::internal::Location;

use crate::outcome::Outcome;

/// Check a package against the format's rules
#[derive(clap::Args)]
#[command(after_help = "\
At an address, a file that is already in the cache is checked there. To check
what the server holds now, first run `mvrdata cache --clear`.

Examples:
  mvrdata validate scifact --detail
  mvrdata validate scifact-colbert --against scifact-raw")]
pub(super) struct Validate {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// Also verify every file's checksum
    #[arg(short, long)]
    detail: bool,
    /// Check that another package has the same IDs, and warn if its judgments or source differ
    #[arg(long, value_name = "OTHER_PKG")]
    against: Option<Location>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Validate {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut options = ValidateOptions::default().with_detail(self.detail);
        if let Some(other) = self.against {
            options = options.with_against_opened(other.to_reader()?);
        }
        let report = validate(self.package.clone(), &options)?;
        let failed = !report.valid;
        if self.json {
            return Ok(Outcome { failed, ..Outcome::json(&report)? });
        }
        let mut outcome = Outcome { failed, ..Outcome::default() };
        for issue in &report.issues {
            outcome.line(issue.to_string());
        }
        let verdict = if failed {
            "not valid"
        } else if self.detail {
            "valid"
        } else {
            "valid; --detail checks the checksums too"
        };
        outcome.line(format!("{}: {verdict}", self.package));
        Ok(outcome)
    }
}
