//! `mvrdata convert`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data::arrow_schema::DataType;
use mvr_data_exchange::{ConvertOptions, Quantization, convert};
use mvr_data_remote::Location;

use crate::arguments::{RawWriterFlags, parse_dtype};
use crate::outcome::Outcome;

/// Copy a package with smaller vectors, or take a sample of it
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("draw").multiple(true))]
#[command(after_help = "\
Examples:
  mvrdata convert scifact-colbert scifact-half --dtype float16
  mvrdata convert scifact-colbert scifact-bits --dimensions 64 --quantize binary
  mvrdata convert msmarco msmarco-small --split dev --queries 500 \\
    --sample 100000 --pack-payloads")]
pub(super) struct Convert {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// The new package's folder, which must not exist yet
    out: PathBuf,
    /// Store the vectors as float16, float32 or float64. Quantised vectors are decoded
    #[arg(long, value_name = "T", value_parser = parse_dtype)]
    dtype: Option<DataType>,
    /// int8 stores each value in a byte. binary stores only its sign, in a bit
    #[arg(long, value_name = "int8|binary", conflicts_with = "dtype")]
    quantize: Option<Quantization>,
    /// Cut each vector to its first N values, and normalise it
    #[arg(long, value_name = "N")]
    dimensions: Option<usize>,
    /// Keep N objects: all that are judged for the kept queries, and others at random
    #[arg(long, value_name = "N", group = "draw")]
    sample: Option<usize>,
    /// Keep N queries at random, judged ones first
    #[arg(long, value_name = "N", group = "draw")]
    queries: Option<usize>,
    /// Keep only this split's judgments, and the queries that it judges
    #[arg(long, value_name = "S")]
    split: Option<String>,
    /// Keep only the objects whose IDs this file lists. For a list of queries, write query=FILE
    #[arg(long, value_name = "FILE")]
    keep_ids: Option<PathBuf>,
    /// Leave out the objects whose IDs this file lists. For a list of queries, write query=FILE
    #[arg(long, value_name = "FILE")]
    drop_ids: Option<PathBuf>,
    /// The seed of --sample and --queries
    #[arg(long, value_name = "S", default_value_t = 0, requires = "draw")]
    seed: u64,
    #[command(flatten)]
    writer: RawWriterFlags,
}

impl Convert {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut options = ConvertOptions::default();
        options.dtype = self.dtype;
        options.quantize = self.quantize;
        options.dimensions = self.dimensions;
        options.sample = self.sample;
        options.queries = self.queries;
        options.split = self.split;
        options.keep_ids = self.keep_ids;
        options.drop_ids = self.drop_ids;
        options.seed = self.seed;
        options.writer = self.writer.options();
        Ok(convert(self.package, self.out, &options)?.into())
    }
}
