//! `mvrdata convert`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data::arrow_schema::DataType;
use mvr_data_exchange::{ConvertOptions, convert};
use mvr_data_remote::internal::Location;

use crate::arguments::{RawWriterFlags, parse_dtype};
use crate::outcome::Outcome;

/// Copy a package with another dtype or storage, or take a sample of it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata convert scifact-colbert scifact-half --dtype float16
  mvrdata convert msmarco msmarco-small --sample 100000 --seed 1 --pack-payloads")]
pub(super) struct Convert {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// The new package. Nothing may be there
    out: PathBuf,
    /// Another float dtype. The largest error is reported
    #[arg(long, value_name = "T", value_parser = parse_dtype)]
    dtype: Option<DataType>,
    /// Keep N objects: every judged one, and others at random
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of the sample
    #[arg(long, value_name = "S", default_value_t = 0, requires = "sample")]
    seed: u64,
    #[command(flatten)]
    writer: RawWriterFlags,
}

impl Convert {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut options = ConvertOptions::default();
        options.dtype = self.dtype;
        options.sample = self.sample;
        options.seed = self.seed;
        options.writer = self.writer.options();
        Ok(convert(self.package, self.out, &options)?.into())
    }
}
