//! `mvrdata commit`.

use std::path::PathBuf;

use mvr_data::{DatasetPackage, Result};
use mvr_data_exchange::Report;

use crate::outcome::Outcome;

/// Join the parts that parallel writers made into one package
#[derive(clap::Args)]
#[command(after_help = "\
Each writer makes its part with DatasetPackage.create_part. The parts are verified first.

Example:
  mvrdata commit msmarco $(seq 0 63)")]
pub(super) struct Commit {
    /// The package that the parts were written for
    out: PathBuf,
    /// The name of every part
    #[arg(value_name = "PART", required = true)]
    parts: Vec<String>,
    /// Skip verifying the parts' vectors. A damaged part then gives a package that fails its checksum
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
        package.finish()?;
        Ok(Report::of(package.reader()?, &self.out, Vec::new())?.into())
    }
}
