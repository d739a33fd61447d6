//! `mvrdata embed`.

use std::path::PathBuf;

use mvr_data::arrow_schema::DataType;
use mvr_data::{RawObject, Result, TableRole};
use mvr_data_exchange::{EmbedOptions, Encoded, embed};
use mvr_data_remote::internal::Location;

use crate::arguments::{WriterFlags, parse_dtype};
use crate::outcome::Outcome;
use crate::python::{PythonLibraries, needs_python};

/// Encodes a batch of objects.
pub type Encoder = Box<dyn FnMut(&[RawObject], TableRole, &mut Encoded) -> Result<()>>;
/// Finds a model by name. Only the Python package has one.
pub type ModelLoader<'a> = &'a dyn Fn(&str) -> Result<Encoder>;

/// Encode a Raw package with a ColBERT model. If it stops, the same command resumes it
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  mvrdata embed scifact-raw scifact-colbert --model colbert-ir/colbertv2.0 --dtype float16")]
pub(super) struct Embed {
    /// The Raw package: a folder or an address
    #[arg(value_name = "RAW_PKG")]
    raw: Location,
    /// The new package. Nothing may be there
    out: PathBuf,
    /// A model that PyLate loads, by name or path
    #[arg(long, value_name = "NAME")]
    model: String,
    /// The dtype to store [default: the model's]
    #[arg(long, value_name = "T", value_parser = parse_dtype)]
    dtype: Option<DataType>,
    /// The objects that the model takes at once
    #[arg(long, value_name = "N", default_value_t = EmbedOptions::default().batch_size)]
    batch_size: usize,
    /// Discard the work that an earlier call saved
    #[arg(long)]
    restart: bool,
    #[command(flatten)]
    writer: WriterFlags,
}

impl Embed {
    pub(super) fn run(self, python: PythonLibraries<'_>) -> Result<Outcome> {
        let load_model = python.load_model.ok_or_else(|| needs_python("models run", "pylate"))?;
        let mut encode = load_model(&self.model)?;
        let mut options = EmbedOptions::default();
        options.model = Some(self.model);
        options.dtype = self.dtype;
        options.batch_size = self.batch_size;
        options.restart = self.restart;
        options.writer = self.writer.options();
        Ok(embed(self.raw, self.out, &options, &mut encode)?.into())
    }
}
