//! `mvrdata pull`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_remote::pull;

use crate::outcome::Outcome;

/// Download a package, and verify every file
#[derive(clap::Args)]
#[command(after_help = "\
If it stops, run the same command again to resume.

Examples:
  mvrdata pull hf://datasets/lab/scifact-colbert scifact-colbert
  mvrdata pull 's3://bucket/scifact#sha256=DIGEST' scifact")]
pub(super) struct Pull {
    /// hf://datasets/OWNER/NAME[@REVISION][/FOLDER], s3://…, gs://…, az://…, https://… or a local folder
    address: PathBuf,
    /// The new package's folder, which must not exist yet
    out: PathBuf,
}

impl Pull {
    pub(super) fn run(self) -> Result<Outcome> {
        Ok(pull(self.address, self.out)?.into())
    }
}
