//! `mvrdata checksum`.

use std::path::PathBuf;

use mvr_data::Result;

use crate::outcome::Outcome;

/// Verify a package's files against its checksum, and print the digest
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata checksum scifact
  mvrdata checksum scifact --refresh")]
pub(super) struct Checksum {
    /// The package
    #[arg(value_name = "PKG")]
    package: PathBuf,
    /// Seal the files as they are now, after a deliberate change
    #[arg(short, long)]
    refresh: bool,
}

impl Checksum {
    pub(super) fn run(self) -> Result<Outcome> {
        let (digest, warnings) = if self.refresh {
            mvr_data::Checksum::refresh_with_warnings(&self.package)?
        } else {
            (mvr_data::Checksum::verify(&self.package)?, Vec::new())
        };
        let mut outcome = Outcome { warnings, ..Outcome::default() };
        outcome.line(digest);
        Ok(outcome)
    }
}
