//! `mvrdata import vectors`.

use std::path::PathBuf;

use mvr_data::arrow_schema::DataType;
use mvr_data::{PackageSource, Result};
use mvr_data_exchange::{VectorSet, import_vectors};
use mvr_data_remote::internal::Location;

use crate::arguments::{ImportFlags, QrelsFlags, parse_dtype};
use crate::outcome::Outcome;

/// Make an Embedded package from npy, npz, safetensors, fvecs, fbin, Parquet, Arrow or JSON files
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata import vectors fiqa --base base.npy --base-lengths lengths.npy --base-ids ids.txt --query query.npy --qrels qrels.txt
  mvrdata import vectors pages --base padded.npy --base-mask mask.npy --dtype float16")]
pub(super) struct ImportVectors {
    /// The new package. Nothing may be there
    out: PathBuf,
    /// The objects' vectors: files or a folder. Numbered files go in numeric order
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    base: Vec<PathBuf>,
    /// How many vectors each has: npy, JSON or text
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "base_mask")]
    base_lengths: Vec<PathBuf>,
    /// The row at which each starts, and then the number of rows: npy, JSON or text
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["base_lengths", "base_mask"])]
    base_offsets: Vec<PathBuf>,
    /// Which vectors of a padded array are real
    #[arg(long, value_name = "FILE", num_args = 1..)]
    base_mask: Vec<PathBuf>,
    /// Their IDs: one a line, JSON or npy [default: numbered from 0]
    #[arg(long, value_name = "FILE")]
    base_ids: Option<PathBuf>,
    /// Each vector's token ID: npy
    #[arg(long, value_name = "FILE", num_args = 1..)]
    base_token_ids: Vec<PathBuf>,
    /// Each vector's token: Parquet with any of the columns token_id, token, span and box
    #[arg(long, value_name = "FILE", num_args = 1..)]
    base_tokens: Vec<PathBuf>,
    /// The queries' vectors: files or a folder. Numbered files go in numeric order
    #[arg(long, value_name = "FILE", num_args = 1..)]
    query: Vec<PathBuf>,
    /// How many vectors each has: npy, JSON or text
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "query_mask", requires = "query")]
    query_lengths: Vec<PathBuf>,
    /// The row at which each starts, and then the number of rows: npy, JSON or text
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["query_lengths", "query_mask"], requires = "query")]
    query_offsets: Vec<PathBuf>,
    /// Which vectors of a padded array are real
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "query")]
    query_mask: Vec<PathBuf>,
    /// Their IDs: one a line, JSON or npy [default: numbered from 0]
    #[arg(long, value_name = "FILE", requires = "query")]
    query_ids: Option<PathBuf>,
    /// Each vector's token ID: npy
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "query")]
    query_token_ids: Vec<PathBuf>,
    /// Each vector's token: Parquet with any of the columns token_id, token, span and box
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "query")]
    query_tokens: Vec<PathBuf>,
    #[command(flatten)]
    judgments: QrelsFlags,
    /// Copy this package's judgments
    #[arg(long, value_name = "PKG")]
    judgments_from: Option<Location>,
    /// The dtype to store [default: the files']
    #[arg(long, value_name = "T", value_parser = parse_dtype)]
    dtype: Option<DataType>,
    /// How objects are scored [default: chamfer]
    #[arg(long, value_name = "S")]
    scoring_scheme: Option<String>,
    /// Take vectors of all zeros for padding, and leave them out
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
        if let Some(package) = self.judgments_from {
            set.judgments_from_opened = Some(package.to_reader()?);
        }
        set.dtype = self.dtype;
        set.scoring_scheme = self.scoring_scheme;
        set.drop_zero_vectors = self.drop_zero_vectors;
        set.uint16_as_float16 = self.uint16_as_float16;
        Ok(import_vectors(self.out, &set, &self.import.options())?.into())
    }
}
