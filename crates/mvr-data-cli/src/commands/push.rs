//! `mvrdata push`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_remote::internal::Location;
use mvr_data_remote::{PushOptions, push};

use crate::outcome::Outcome;

/// Upload a package, and print the address to cite
#[derive(clap::Args)]
#[command(after_help = "\
If it stops, run the same command again to resume.

Examples:
  mvrdata push scifact-colbert hf://datasets/lab/scifact-colbert
  mvrdata push scifact-colbert s3://bucket/scifact-colbert")]
pub(super) struct Push {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// hf://datasets/OWNER/NAME[@BRANCH][/FOLDER], s3://BUCKET/PREFIX, gs://… or az://…
    address: PathBuf,
    /// On the Hub, create the repository as private. If it exists and is public, stop
    #[arg(long)]
    private: bool,
}

impl Push {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut options = PushOptions::default();
        options.private = self.private;
        Ok(push(self.package, self.address, &options)?.into())
    }
}
