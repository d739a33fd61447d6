//! `mvrdata pull`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_remote::pull;

use crate::outcome::Outcome;

/// Copy a package from a server, with every file checked. If it stops, the same command resumes it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata pull hf://datasets/lab/scifact-colbert scifact-colbert
  mvrdata pull 's3://bucket/scifact#sha256=DIGEST' scifact")]
pub(super) struct Pull {
    /// hf://datasets/OWNER/NAME[@REVISION][/FOLDER], s3://…, gs://…, az://…, https://… or a local folder
    address: PathBuf,
    /// The new package. Nothing may be there
    out: PathBuf,
}

impl Pull {
    pub(super) fn run(self) -> Result<Outcome> {
        Ok(pull(self.address, self.out)?.into())
    }
}
