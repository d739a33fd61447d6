//! `mvrdata cache`.

use indicatif::HumanBytes;
use mvr_data::Result;
use mvr_data::text::counted;
use mvr_data_remote::{cache_usage, clear_cache};

use crate::outcome::Outcome;

/// Show or empty the cache of downloaded files
#[derive(clap::Args)]
#[command(after_help = "\
Set MVR_DATA_CACHE to move the cache, and MVR_DATA_CACHE_BYTES to limit its size.

Example:
  mvrdata cache --clear")]
pub(super) struct Cache {
    /// Remove every cached file, and forget which local files were verified
    #[arg(long)]
    clear: bool,
}

impl Cache {
    pub(super) fn run(self) -> Result<Outcome> {
        let usage = if self.clear { clear_cache()? } else { cache_usage()? };
        let folder = usage.path.display();
        let contents = format!("{}, {}", counted(usage.files, "file"), HumanBytes(usage.bytes));
        let mut outcome = Outcome::default();
        if self.clear {
            outcome.line(format!("{folder}: removed {contents}"));
        } else {
            outcome.line(format!("{folder}: {contents} of at most {}", HumanBytes(usage.limit)));
        }
        Ok(outcome)
    }
}
