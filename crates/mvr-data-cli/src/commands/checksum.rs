//! `mvrdata checksum`.

use mvr_data::Result;
use mvr_data_remote::internal::Location;

use crate::outcome::Outcome;

/// Check that no file has changed, and print the checksum
#[derive(clap::Args)]
#[command(after_help = "\
At an address, a file that is already in the cache is checked there. To check
what the server holds now, first run `mvrdata cache --clear`.

Examples:
  mvrdata checksum scifact
  mvrdata checksum scifact --refresh")]
pub(super) struct Checksum {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// Write a new checksum for the files as they are now, after you have changed or added one
    #[arg(short, long)]
    refresh: bool,
}

impl Checksum {
    pub(super) fn run(self) -> Result<Outcome> {
        let (digest, warnings) = if self.refresh {
            mvr_data::Checksum::refresh_with_warnings(self.package.as_path())?
        } else {
            mvr_data::Checksum::verify_with_warnings(self.package)?
        };
        let mut outcome = Outcome { warnings, ..Outcome::default() };
        outcome.line(digest);
        Ok(outcome)
    }
}
