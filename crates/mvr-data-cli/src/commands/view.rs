//! `mvrdata view`.

use std::path::PathBuf;

use mvr_data::{DataReader, PackageSource, Result};
use mvr_data_remote::Location;
use mvr_data_view::{ViewOptions, Viewer};

use crate::arguments::AllowFlag;
use crate::outcome::Outcome;

/// Browse a collection, its runs, and why a result matched
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata view scifact-raw
  mvrdata view scifact-raw scifact-colbert --run exact.trec --run mine.trec

It prints its address, and answers there until you press Ctrl-C. The address has a random part, so only you can open it.")]
pub(super) struct View {
    /// A Raw package, an Embedded one, or one of each: folders or addresses
    #[arg(value_name = "PKG", required = true)]
    packages: Vec<Location>,
    /// A run to show. Repeat it to set runs side by side [default: search each query that you open]
    #[arg(long = "run", value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// What each column of your own runs is, in order: query, object, rank, score, distance, or - to skip it
    #[arg(long, value_name = "ROLES", allow_hyphen_values = true)]
    run_columns: Option<String>,
    /// The split of the judgments that is shown first
    #[arg(long, value_name = "S")]
    split: Option<String>,
    /// The port on 127.0.0.1. With 0, a free one is taken
    #[arg(long, value_name = "N", default_value_t = 0)]
    port: u16,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    allow: AllowFlag,
}

/// `--run *.trec` makes packages of all the runs but the first.
fn open(package: &Location) -> Result<DataReader> {
    let advice = "if it is a run, give each run its own --run";
    package.to_reader().map_err(|error| if package.as_path().is_file() { error.followed_by(advice) } else { error })
}

impl View {
    pub(super) fn run(self) -> Result<Outcome> {
        let packages: Vec<_> = self.packages.iter().map(open).collect::<Result<_>>()?;
        let mut options = ViewOptions::default();
        options.runs = self.runs;
        options.run_columns = self.run_columns;
        options.split = self.split;
        options.port = self.port;
        options.allow = self.allow.doubts();
        let viewer = Viewer::new(&packages, &options)?;

        let mut announcement = Outcome { warnings: viewer.warnings().into(), ..Outcome::default() };
        announcement.line(viewer.address());
        announcement.line("Press Ctrl-C to stop.");
        crate::print(&announcement)?;
        if !self.no_open {
            viewer.open_browser();
        }
        viewer.serve()?;
        Ok(Outcome::default())
    }
}
