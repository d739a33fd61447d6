//! What `embed` is asked for.

use arrow_schema::DataType;
use mvr_data::pooling::Pooling;
use mvr_data::{DataReader, WriterOptions, options};
use serde_json::{Map, Value};

options! {
    /// How a package is embedded.
    #[derive(Debug, Clone)]
    pub struct EmbedOptions {
        /// A ColBERT, PyLate or ColPali checkpoint: its name on the Hugging Face Hub, or its folder. The manifest
        /// records the name, and for a folder a hash of its weights.
        #[option(
            value_name = "NAME", heading = "Model", required_flag,
            python_help = "What the manifest calls a model that is a function."
        )]
        pub model: Option<String>,
        /// Whatever else decides the vectors, for the manifest. Saved or reused work must have the same.
        #[option(python_only)]
        pub settings: Option<Map<String, Value>>,
        /// An earlier Raw package and its Embedded one, of the same model and settings. Objects whose ID and content
        /// are unchanged keep their vectors and tokens from there.
        #[option(value_name = "OLD_RAW OLD_EMBEDDED")]
        pub reuse: Option<(DataReader, DataReader)>,
        /// The dtype to store, such as float16. By default the reused package's, or else the model's.
        #[option(value_name = "T")]
        pub dtype: Option<DataType>,
        /// How many objects the model encodes at once.
        #[option(value_name = "N")]
        pub batch_size: usize = 32,
        /// Start over, and discard the work that an interrupted call saved.
        pub restart: bool,
        /// How the new package is stored.
        pub writer: WriterOptions,
    }
    rust_only {
        /// Set if a host has loaded the model by its name.
        pub(crate) loaded_model: Option<LoadedModel> = None,
    }
}

/// A model that the command has loaded. Its encoder takes many batches in one call, so that it can sort them by
/// length, and its work is saved in the background.
#[derive(Debug, Clone)]
pub(crate) struct LoadedModel {
    /// The library that runs it, with its version.
    pub library: String,
    /// Whether the user left every setting to the model, as releases did that recorded none.
    pub has_default_settings: bool,
    /// How the vectors of its documents are merged.
    pub pooling: Option<Pooling>,
}

impl EmbedOptions {
    /// The dtype to store, unless that is left to the encoder.
    pub(super) fn stored_dtype(&self) -> Option<&DataType> {
        let reused = self.reuse.as_ref().and_then(|(_, embedded)| embedded.manifest().vector_config());
        self.dtype.as_ref().or(reused.map(|config| &config.dtype))
    }
}
