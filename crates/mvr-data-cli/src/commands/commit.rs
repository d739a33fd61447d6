//! `mvrdata commit`.

use std::path::PathBuf;

use mvr_data::{DatasetPackage, Result};
use mvr_data_exchange::Report;

use crate::outcome::Outcome;

/// Verify the parts that several processes wrote, and publish them as one package
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  mvrdata commit msmarco $(seq 0 63)")]
pub(super) struct Commit {
    /// The package that the parts were written for
    out: PathBuf,
    /// The name of every part
    #[arg(value_name = "PART", required = true)]
    parts: Vec<String>,
    /// Do not read the parts' vectors. If a part was damaged, the package then fails its checksum
    #[arg(long)]
    no_verify: bool,
}

impl Commit {
    pub(super) fn run(self) -> Result<Outcome> {
        let package = if self.no_verify {
            DatasetPackage::commit_parts_without_verifying(&self.out, &self.parts)?
        } else {
            DatasetPackage::commit_parts(&self.out, &self.parts)?
        };
        Ok(Report::publish(&package, &self.out, &[])?.into())
    }
}
