//! `mvrdata validate`.

use std::path::PathBuf;

use mvr_data::{Result, ValidateOptions, validate};

use crate::outcome::Outcome;

/// Report every rule of the format that a package breaks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata validate scifact --detail
  mvrdata validate scifact-colbert --against scifact-raw")]
pub(super) struct Validate {
    /// The package
    #[arg(value_name = "PKG")]
    package: PathBuf,
    /// Hash every file and payload too
    #[arg(short, long)]
    detail: bool,
    /// Require the same IDs as in this package
    #[arg(long, value_name = "OTHER_PKG")]
    against: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Validate {
    pub(super) fn run(self) -> Result<Outcome> {
        let options = ValidateOptions::default().with_detail(self.detail).with_against(self.against);
        let report = validate(&self.package, &options)?;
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
        outcome.line(format!("{}: {verdict}", self.package.display()));
        Ok(outcome)
    }
}
