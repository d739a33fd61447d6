//! `mvrdata commit`.

use std::path::PathBuf;

use mvr_data::{DatasetPackage, Result};
use mvr_data_exchange::Report;

use crate::outcome::Outcome;

/// Publish the parts that several processes wrote as one package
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
}

impl Commit {
    pub(super) fn run(self) -> Result<Outcome> {
        let package = DatasetPackage::commit_parts(&self.out, &self.parts)?;
        Ok(Report::publish(&package, &self.out, &[])?.into())
    }
}
