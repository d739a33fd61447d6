//! `mvrdata merge`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::merge;
use mvr_data_remote::internal::Location;

use crate::arguments::RawWriterFlags;
use crate::outcome::Outcome;

/// Join packages of one kind. A repeated ID is refused
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  mvrdata merge all-years year-2023 year-2024")]
pub(super) struct Merge {
    /// The new package. Nothing may be there
    out: PathBuf,
    /// The packages, in order: folders or addresses
    #[arg(value_name = "PKG", required = true)]
    packages: Vec<Location>,
    #[command(flatten)]
    writer: RawWriterFlags,
}

impl Merge {
    pub(super) fn run(self) -> Result<Outcome> {
        Ok(merge(self.out, &self.packages, self.writer.options())?.into())
    }
}
