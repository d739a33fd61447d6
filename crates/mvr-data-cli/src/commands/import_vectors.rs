//! `mvrdata import vectors`.

use std::path::PathBuf;

use mvr_data::arrow_schema::DataType;
use mvr_data::{PackageSource, Result};
use mvr_data_exchange::{VectorSet, import_vectors};
use mvr_data_remote::Location;

use crate::arguments::{ImportFlags, QrelsFlags, parse_dtype};
use crate::outcome::Outcome;

/// Make an Embedded package from npy, npz, safetensors, fvecs, fbin, Parquet, Arrow or JSON files
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata import vectors fiqa --base base.npy --base-lengths lengths.npy \\
    --base-ids ids.txt --query query.npy --query-lengths query_lengths.npy \\
    --query-ids query_ids.txt --qrels qrels.txt
  mvrdata import vectors pages --base padded.npy --base-mask mask.npy \\
    --dtype float16")]
pub(super) struct ImportVectors {
    /// The new package's folder, which must not exist yet
    out: PathBuf,
    /// The vectors of the objects (the documents): files or a folder. Numbered files go in numeric order
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    base: Vec<PathBuf>,
    /// How many vectors each object has: npy, JSON or text
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "base_mask")]
    base_lengths: Vec<PathBuf>,
    /// The row at which each object starts, followed by the total number of rows: npy, JSON or text
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["base_lengths", "base_mask"])]
    base_offsets: Vec<PathBuf>,
    /// For a padded array of object vectors: a mask that is 0 for padding
    #[arg(long, value_name = "FILE", num_args = 1..)]
    base_mask: Vec<PathBuf>,
    /// Each object's ID: text with one on each line, JSON or npy [default: numbered from 0]
    #[arg(long, value_name = "FILE")]
    base_ids: Option<PathBuf>,
    /// Each object vector's token ID: npy
    #[arg(long, value_name = "FILE", num_args = 1..)]
    base_token_ids: Vec<PathBuf>,
    /// Each object vector's token: Parquet with any of the columns token_id, token, span and box
    #[arg(long, value_name = "FILE", num_args = 1..)]
    base_tokens: Vec<PathBuf>,
    /// The queries' vectors: files or a folder. Numbered files go in numeric order
    #[arg(long, value_name = "FILE", num_args = 1..)]
    query: Vec<PathBuf>,
    /// How many vectors each query has: npy, JSON or text
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "query_mask", requires = "query")]
    query_lengths: Vec<PathBuf>,
    /// The row at which each query starts, followed by the total number of rows: npy, JSON or text
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["query_lengths", "query_mask"], requires = "query")]
    query_offsets: Vec<PathBuf>,
    /// For a padded array of query vectors: a mask that is 0 for padding
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "query")]
    query_mask: Vec<PathBuf>,
    /// Each query's ID: text with one on each line, JSON or npy [default: numbered from 0]
    #[arg(long, value_name = "FILE", requires = "query")]
    query_ids: Option<PathBuf>,
    /// Each query vector's token ID: npy
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "query")]
    query_token_ids: Vec<PathBuf>,
    /// Each query vector's token: Parquet with any of the columns token_id, token, span and box
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "query")]
    query_tokens: Vec<PathBuf>,
    #[command(flatten)]
    judgments: QrelsFlags,
    /// Copy this package's judgments
    #[arg(long, value_name = "PKG")]
    judgments_from: Option<Location>,
    /// The number type to store, such as float16 [default: as in the files]
    #[arg(long, value_name = "T", value_parser = parse_dtype)]
    dtype: Option<DataType>,
    /// The name of the scoring to record [default: chamfer, which is MaxSim over dot products]
    #[arg(long, value_name = "S")]
    scoring_scheme: Option<String>,
    /// Treat vectors of all zeros as padding, and leave them out
    #[arg(long)]
    drop_zero_vectors: bool,
    /// Read uint16 values as the bits of float16 ones
    #[arg(long)]
    uint16_as_float16: bool,
    #[command(flatten)]
    import: ImportFlags,
}

impl ImportVectors {
    pub(super) fn run(self) -> Result<Outcome> {
        let mut set = VectorSet::default();
        set.base.paths = self.base;
        set.base.lengths = self.base_lengths;
        set.base.offsets = self.base_offsets;
        set.base.masks = self.base_mask;
        set.base.ids = self.base_ids;
        set.base.token_ids = self.base_token_ids;
        set.base.tokens = self.base_tokens;
        set.query.paths = self.query;
        set.query.lengths = self.query_lengths;
        set.query.offsets = self.query_offsets;
        set.query.masks = self.query_mask;
        set.query.ids = self.query_ids;
        set.query.token_ids = self.query_token_ids;
        set.query.tokens = self.query_tokens;
        set.qrels = self.judgments.files();
        set.judgments_from = self.judgments_from.map(|package| package.to_reader()).transpose()?;
        set.dtype = self.dtype;
        set.scoring_scheme = self.scoring_scheme;
        set.drop_zero_vectors = self.drop_zero_vectors;
        set.uint16_as_float16 = self.uint16_as_float16;
        Ok(import_vectors(self.out, &set, &self.import.options())?.into())
    }
}
