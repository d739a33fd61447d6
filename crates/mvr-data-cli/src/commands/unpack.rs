//! `mvrdata unpack`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::unpack;

use crate::outcome::Outcome;

/// Take a package out of its archive, and verify its checksum
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  mvrdata unpack scifact.tar.zst scifact")]
pub(super) struct Unpack {
    /// The archive
    archive: PathBuf,
    /// The new package's folder, which must not exist yet
    out: PathBuf,
}

impl Unpack {
    pub(super) fn run(self) -> Result<Outcome> {
        Ok(unpack(self.archive, self.out)?.into())
    }
}
