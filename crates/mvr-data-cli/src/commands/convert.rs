//! `mvrdata convert`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data::arrow_schema::DataType;
use mvr_data_exchange::{ConvertOptions, Quantization, convert};
use mvr_data_remote::internal::Location;

use crate::arguments::{RawWriterFlags, parse_dtype};
use crate::outcome::Outcome;

/// Copy a package with smaller vectors or other storage, or take a sample of it
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("draw").multiple(true))]
#[command(after_help = "\
Examples:
  mvrdata convert scifact-colbert scifact-half --dtype float16
  mvrdata convert scifact-colbert scifact-bits --dimensions 64 --quantize binary
  mvrdata convert msmarco msmarco-small --split dev --queries 500 --sample 100000 --pack-payloads")]
pub(super) struct Convert {
    /// The package: a folder or an address
    #[arg(value_name = "PKG")]
    package: Location,
    /// The new package. Nothing may be there
    out: PathBuf,
    /// Another float dtype. It decodes quantised vectors. The largest error is reported
    #[arg(long, value_name = "T", value_parser = parse_dtype)]
    dtype: Option<DataType>,
    /// int8: a byte a value, with one scale for each table. binary: each value's sign as a bit
    #[arg(long, value_name = "int8|binary", conflicts_with = "dtype")]
    quantize: Option<Quantization>,
    /// Keep each vector's first N values, and scale it to length 1
    #[arg(long, value_name = "N")]
    dimensions: Option<usize>,
    /// Keep N objects: every one that is judged for a query that is kept, and others at random
    #[arg(long, value_name = "N", group = "draw")]
    sample: Option<usize>,
    /// Keep N queries at random, judged ones first
    #[arg(long, value_name = "N", group = "draw")]
    queries: Option<usize>,
    /// Keep only this split's judgments, and the queries that it judges
    #[arg(long, value_name = "S")]
    split: Option<String>,
    /// Keep only the objects that this list names. With query=FILE, or IDs that only queries have, it names queries
    #[arg(long, value_name = "FILE")]
    keep_ids: Option<PathBuf>,
    /// Leave out those that such a list names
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
