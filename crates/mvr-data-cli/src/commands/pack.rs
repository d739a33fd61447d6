//! `mvrdata pack`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::{PackOptions, pack};
use mvr_data_remote::Location;

use crate::outcome::Outcome;

/// Put a package into one archive file
#[derive(clap::Args)]
#[command(after_help = "\
The same package always gives the same bytes.

Example:
  mvrdata pack scifact scifact.tar.zst")]
pub(super) struct Pack {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// The new archive, ending in .tar.zst
    archive: PathBuf,
    /// Zstandard's compression level
    #[arg(long, value_name = "N", allow_negative_numbers = true, default_value_t = PackOptions::default().compression_level)]
    compression_level: i32,
    /// Do not validate the package first
    #[arg(long)]
    no_validate: bool,
}

impl Pack {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut options = PackOptions::default();
        options.compression_level = self.compression_level;
        options.validate = !self.no_validate;
        Ok(pack(self.package, self.archive, options)?.into())
    }
}
