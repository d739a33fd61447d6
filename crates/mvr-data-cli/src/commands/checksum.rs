//! `mvrdata checksum`.

use mvr_data::checksum::verify_afresh;
use mvr_data::{Allow, Error, PackageSource, Result};
use mvr_data_remote::Location;

use crate::arguments::AllowFlag;
use crate::outcome::Outcome;

/// Check that no file has changed, and print the checksum
#[derive(clap::Args)]
#[command(after_help = "\
It hashes every file afresh. At an address, it fetches each from the server.

Examples:
  mvrdata checksum scifact
  mvrdata checksum scifact --refresh")]
pub(super) struct Checksum {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// Write a new checksum for the files as they are now, after you have edited the manifest or added a file of your own
    #[arg(short, long)]
    refresh: bool,
    #[command(flatten)]
    allow: AllowFlag,
}

impl Checksum {
    pub(super) fn run(self) -> Result<Outcome> {
        let (digest, warnings) = if self.refresh {
            mvr_data::Checksum::refresh(self.package.as_path(), self.allow.doubts())?
        } else if self.allow.doubts() != Allow::default() {
            return Err(Error::unused_option("allow", "only --refresh has doubts, and damage cannot be allowed"));
        } else {
            let (digest, note) = verify_afresh(self.package.to_files()?)?;
            (digest, Vec::from_iter(note))
        };
        let mut outcome = Outcome { warnings, ..Outcome::default() };
        outcome.line(digest);
        Ok(outcome)
    }
}
