//! `mvrdata merge`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::{MergeOptions, merge};
use mvr_data_remote::Location;

use crate::arguments::RawWriterFlags;
use crate::outcome::Outcome;

/// Join several packages into one
#[derive(clap::Args)]
#[command(after_help = "\
They must be all Raw or all Embedded. A repeated ID is an error, unless --replace is given.

Examples:
  mvrdata merge all-years year-2023 year-2024
  mvrdata merge updated original corrections --replace")]
pub(super) struct Merge {
    /// The new package's folder, which must not exist yet
    out: PathBuf,
    /// The packages, in order: folders or addresses
    #[arg(value_name = "PKG", required = true)]
    packages: Vec<Location>,
    /// Where packages share an ID or a judgment, keep the later package's
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    writer: RawWriterFlags,
}

impl Merge {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut options = MergeOptions::default();
        options.replace = self.replace;
        options.writer = self.writer.options();
        Ok(merge(self.out, &self.packages, &options)?.into())
    }
}
