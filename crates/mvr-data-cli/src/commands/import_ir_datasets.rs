//! `mvrdata import ir-datasets`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::import_ir_datasets;

use crate::arguments::ImportFlags;
use crate::outcome::Outcome;
use crate::python::{PythonLibraries, needs_python};

/// Make a Raw package from a collection of Python's ir_datasets
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  mvrdata import ir-datasets beir/scifact/test scifact-raw --pack-payloads")]
pub(super) struct ImportIrDatasets {
    /// The dataset's ID in that library
    id: String,
    /// The new package's folder, which must not exist yet
    out: PathBuf,
    #[command(flatten)]
    import: ImportFlags,
}

impl ImportIrDatasets {
    pub(super) fn run(self, python: PythonLibraries<'_>) -> Result<Outcome> {
        let dump = python.dump_dataset.ok_or_else(|| needs_python("ir_datasets runs", "ir-datasets"))?;
        Ok(import_ir_datasets(&self.id, &self.out, &self.import.options(), dump)?.into())
    }
}
