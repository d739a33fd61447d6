//! `mvrdata push`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_remote::Location;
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
    /// Create the repository on the Hub as public. If it exists and is private, stop [default: a new one is private]
    #[arg(long, conflicts_with = "private")]
    public: bool,
    /// Stop if the repository on the Hub exists and is public
    #[arg(long)]
    private: bool,
}

impl Push {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut options = PushOptions::default();
        options.private = self.private;
        options.public = self.public;
        Ok(push(self.package, self.address, &options)?.into())
    }
}
