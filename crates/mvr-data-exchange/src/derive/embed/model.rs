//! A model that the host loads, for `embed` and `ask`.

use std::sync::Arc;

use mvr_data::options::{Argument, Kind};
use mvr_data::pooling::Pooling;
use mvr_data::{Error, RawObject, Result, TableRole, options, spelling};
use serde::Serialize;
use serde_json::{Map, Value};

use super::encoded::Encoded;

/// Room for a token beside the markers that a model adds.
const SHORTEST_LENGTH: u32 = 4;

/// Encodes a batch of objects.
pub struct Encoder(pub Box<EncodeBatch>);

/// Pushes one matrix for each object of a batch.
pub(super) type EncodeBatch = dyn FnMut(&[RawObject], TableRole, &mut Encoded) -> Result<()> + Send;
/// Pushes one matrix for each question.
pub type EncodeQuestions = Box<dyn FnMut(&[String], &mut Encoded) -> Result<()> + Send>;
/// Counts the objects whose text is too long for a model.
pub type CountLong = Box<dyn Fn(&[RawObject], TableRole) -> Result<usize> + Send>;
/// Loads a model with the user's settings. The viewer keeps it, and calls it on the thread of a page.
pub type LoadModel = Arc<dyn Fn(&ModelRequest<'_>) -> Result<Model> + Send + Sync>;

/// What Python's `embed` is given as its model.
pub enum GivenModel {
    /// The user's own function.
    Function(Encoder),
    /// A checkpoint's name on the Hub, or its folder.
    Named(String),
}

impl Argument for GivenModel {
    const KIND: Kind = Kind::Encoder;

    fn parse(name: &str) -> Result<Self> {
        Ok(Self::Named(name.into()))
    }
}

options! {
    /// How a model is loaded.
    #[derive(Debug, Clone, Serialize)]
    pub struct ModelOptions {
        /// The model's branch, tag or commit. By default, main.
        #[option(value_name = "R")]
        pub revision: Option<String>,
        /// Where the model runs, such as cpu, cuda:1 or mps. By default, on a GPU if there is one.
        #[option(value_name = "D", kind = Kind::Device)]
        pub device: Option<String>,
        /// Cut each document after this many tokens. By default the model decides.
        #[option(value_name = "N")]
        pub document_length: Option<u32>,
        /// Cut each query after this many tokens. ColBERT pads shorter ones. By default the model decides.
        #[option(value_name = "N")]
        pub query_length: Option<u32>,
        /// Merge a document's similar vectors until about one in F is left. Each keeps the token nearest to it.
        #[option(value_name = "F")]
        pub pool_factor: f64 = 1.0,
        /// Let the checkpoint run Python code of its own.
        pub trust_remote_code: bool,
    }
}

impl ModelOptions {
    pub(crate) fn check(&self) -> Result<()> {
        for (name, length) in [("document-length", self.document_length), ("query-length", self.query_length)] {
            if length.is_some_and(|length| length < SHORTEST_LENGTH) {
                return Err(Error::invalid(format!("{} must be at least {SHORTEST_LENGTH}", spelling::option(name))));
            }
        }
        Pooling::new(self.pool_factor).map(drop)
    }

    /// Refuses any option that is set, for a job that loads no model.
    pub(crate) fn refuse_as_unused(&self) -> Result<()> {
        let given = [
            ("revision", self.revision.is_some()),
            ("device", self.device.is_some()),
            ("document-length", self.document_length.is_some()),
            ("query-length", self.query_length.is_some()),
            ("pool-factor", self.pool_factor != 1.0),
            ("trust-remote-code", self.trust_remote_code),
        ];
        Error::refuse_unused(given, "the model is a function, and not a name")
    }

    pub(crate) fn has_default_settings(&self) -> bool {
        self.document_length.is_none() && self.query_length.is_none() && self.pool_factor == 1.0
    }
}

/// The model that a host is asked to load.
#[derive(Serialize)]
pub struct ModelRequest<'a> {
    /// The model's name on the Hub, or its folder.
    pub name: &'a str,
    /// How many objects it encodes at once.
    pub batch_size: usize,
    /// The user's settings.
    #[serde(flatten)]
    pub options: &'a ModelOptions,
}

/// A model that is ready to encode.
pub struct Model {
    /// The encoder. If there is a `library`, it is given many batches at a time.
    pub encode: Encoder,
    /// Gives texts the vectors that `encode` gives them as queries.
    pub encode_questions: EncodeQuestions,
    /// Counts the texts that the model would cut, so that the command can say so at the start.
    pub count_long: CountLong,
    /// What decides the model's vectors, with the defaults filled in.
    pub settings: Option<Map<String, Value>>,
    /// The library that runs the model, with its version.
    pub library: Option<String>,
}
