//! `mvrdata index`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::index;

use crate::outcome::Outcome;

/// Add an index of IDs, which makes lookups fast
#[derive(clap::Args)]
#[command(after_help = "\
This is no search index. It changes the package's checksum, so run it before you share the package.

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
