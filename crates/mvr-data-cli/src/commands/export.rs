//! `mvrdata export`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::{ExportFormat, ExportOptions, export};
use mvr_data_remote::Location;

use crate::arguments::AllowFlag;
use crate::outcome::Outcome;

/// Write a package as BEIR, npy, Parquet or TREC qrels
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata export scifact-colbert arrays/ --to npy
  mvrdata export scifact-raw qrels.txt --to qrels --split test")]
pub(super) struct Export {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// The new folder, or for qrels the new file
    out: PathBuf,
    /// beir, npy, parquet or qrels
    #[arg(long, value_name = "FORMAT")]
    to: ExportFormat,
    /// Write only this split's judgments
    #[arg(long, value_name = "S")]
    split: Option<String>,
    /// Write a quantised package's codes, with the manifest that says how to decode them [default: decoded vectors]
    #[arg(long)]
    stored: bool,
    #[command(flatten)]
    allow: AllowFlag,
}

impl Export {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut options = ExportOptions::default();
        options.split = self.split;
        options.stored = self.stored;
        options.allow = self.allow.doubts();
        let report = export(self.package.clone(), &self.out, self.to, &options)?;
        let mut outcome = Outcome { warnings: report.warnings, ..Outcome::default() };
        outcome.wrote(&report.path, &format!("an export of {}", self.package));
        Ok(outcome)
    }
}
