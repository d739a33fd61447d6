//! `mvrdata index`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::index;

use crate::outcome::Outcome;

/// Store where each ID is, so that a lookup reads no other. The package gets a new digest
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  mvrdata index scifact-colbert")]
pub(super) struct Index {
    /// The package's folder
    #[arg(value_name = "PKG")]
    package: PathBuf,
}

impl Index {
    pub(super) fn run(self) -> Result<Outcome> {
        Ok(index(self.package)?.into())
    }
}
