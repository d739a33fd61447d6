//! `mvrdata import beir`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::import_beir;

use crate::arguments::ImportFlags;
use crate::outcome::Outcome;

/// Make a Raw package from a BEIR folder or zip archive
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  mvrdata import beir datasets/scifact scifact-raw")]
pub(super) struct ImportBeir {
    /// The folder or zip archive with corpus.jsonl, queries.jsonl and qrels/
    dir: PathBuf,
    /// The new package's folder, which must not exist yet
    out: PathBuf,
    #[command(flatten)]
    import: ImportFlags,
}

impl ImportBeir {
    pub(super) fn run(self) -> Result<Outcome> {
        Ok(import_beir(self.dir, self.out, &self.import.options())?.into())
    }
}
