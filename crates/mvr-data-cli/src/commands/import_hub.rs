//! `mvrdata import hub`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::{HubOptions, import_hub};

use crate::arguments::ImportFlags;
use crate::outcome::Outcome;

/// Make a Raw package from an MTEB or ViDoRe collection on the Hugging Face Hub
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata import hub mteb/scifact scifact-raw --pack-payloads
  mvrdata import hub mteb/MIRACLRetrieval miracl-sw --subset sw --pack-payloads")]
pub(super) struct ImportHub {
    /// The dataset's repository, as OWNER/NAME
    repo: String,
    /// The new package's folder, which must not exist yet
    out: PathBuf,
    /// One of the repository's collections, such as a language
    #[arg(long, value_name = "S")]
    subset: Option<String>,
    /// A branch, tag or commit [default: main]
    #[arg(long, value_name = "R")]
    revision: Option<String>,
    #[command(flatten)]
    import: ImportFlags,
}

impl ImportHub {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut hub_options = HubOptions::default();
        hub_options.subset = self.subset;
        hub_options.revision = self.revision;
        Ok(import_hub(&self.repo, self.out, &hub_options, &self.import.options())?.into())
    }
}
