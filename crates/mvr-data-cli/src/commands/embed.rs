//! `mvrdata embed`.

use std::path::PathBuf;

use mvr_data::arrow_schema::DataType;
use mvr_data::{PackageSource, Result};
use mvr_data_exchange::{EmbedOptions, embed};
use mvr_data_exchange::{LoadedModel, check_embed_paths, forecast_cut_texts};
use mvr_data_remote::Location;

use crate::arguments::{WriterFlags, parse_dtype};
use crate::outcome::Outcome;
use crate::python::{ModelRequest, PythonLibraries, needs_python};

/// Room for a token beside the markers that a model adds.
const SHORTEST_LENGTH: i64 = 4;

/// Turn a Raw package's texts or pictures into vectors with a model
#[derive(clap::Args)]
#[command(after_help = "\
If it stops, run the same command again to resume.

Examples:
  mvrdata embed scifact-raw scifact-colbert --model colbert-ir/colbertv2.0 \\
    --document-length 300 --dtype float16
  mvrdata embed raw-v2 colbert-v2 --model colbert-ir/colbertv2.0 \\
    --reuse raw-v1 colbert-v1")]
pub(super) struct Embed {
    /// The Raw package: a folder or an address
    #[arg(value_name = "RAW_PKG")]
    raw: Location,
    /// The new package's folder, which must not exist yet
    out: PathBuf,
    /// A ColBERT, PyLate or ColPali checkpoint: its name on the Hugging Face Hub, or its folder
    #[arg(long, value_name = "NAME")]
    model: String,
    /// The model's branch, tag or commit [default: main]
    #[arg(long, value_name = "R")]
    revision: Option<String>,
    /// Where the model runs, such as cpu, cuda:1 or mps [default: a GPU if there is one]
    #[arg(long, value_name = "D")]
    device: Option<String>,
    /// Cut each document after this many tokens [default: the model's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(SHORTEST_LENGTH..))]
    document_length: Option<u32>,
    /// Cut each query after this many tokens. ColBERT pads shorter ones [default: the model's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(SHORTEST_LENGTH..))]
    query_length: Option<u32>,
    /// Merge a document's similar vectors until about one in F is left. Merged vectors have no tokens
    #[arg(long, value_name = "F", default_value_t = 1.0, value_parser = parse_pool_factor)]
    pool_factor: f64,
    /// Let the checkpoint run Python code of its own
    #[arg(long)]
    trust_remote_code: bool,
    /// An earlier Raw package and its Embedded one. Unchanged objects keep their vectors from there
    #[arg(long, num_args = 2, value_names = ["OLD_RAW", "OLD_EMBEDDED"], action = clap::ArgAction::Set)]
    reuse: Vec<Location>,
    /// The number type to store, such as float16 [default: the reused package's, or the model's]
    #[arg(long, value_name = "T", value_parser = parse_dtype)]
    dtype: Option<DataType>,
    /// How many objects the model encodes at once
    #[arg(long, value_name = "N", default_value_t = EmbedOptions::default().batch_size)]
    batch_size: usize,
    /// Start over, and discard the work that an interrupted call saved
    #[arg(long)]
    restart: bool,
    #[command(flatten)]
    writer: WriterFlags,
}

fn parse_pool_factor(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|factor: &f64| factor.is_finite() && *factor >= 1.0).ok_or("must be a number from 1 up")
}

impl Embed {
    pub(super) fn run(self, python: PythonLibraries<'_>) -> Result<Outcome> {
        let load_model = python.load_model.ok_or_else(|| needs_python("models run", "models"))?;
        let raw = self.raw.to_reader()?;
        check_embed_paths(&raw, &self.out)?;
        let mut options = EmbedOptions::default();
        if let [old_raw, old_embedded] = &self.reuse[..] {
            options.reuse = Some((old_raw.to_reader()?, old_embedded.to_reader()?));
        }
        let request = ModelRequest {
            name: self.model,
            revision: self.revision,
            device: self.device,
            document_length: self.document_length,
            query_length: self.query_length,
            pool_factor: self.pool_factor,
            trust_remote_code: self.trust_remote_code,
            batch_size: self.batch_size,
        };
        let model = load_model(&request)?;
        let has_default_settings = request.has_default_settings();
        options.loaded_model = model.library.map(|library| LoadedModel { library, has_default_settings });
        options.model = Some(request.name);
        options.settings = model.settings;
        options.dtype = self.dtype;
        options.batch_size = self.batch_size;
        options.restart = self.restart;
        options.writer = self.writer.options();
        let warnings = forecast_cut_texts(&raw, &options, &model.count_long)?;
        crate::print(&Outcome { warnings, ..Outcome::default() })?;
        Ok(embed(raw, self.out, &options, model.encode)?.into())
    }
}
