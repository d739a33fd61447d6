//! What only the command that the Python package installs can do.

use mvr_data::{Error, RawObject, Result, TableRole};
use mvr_data_exchange::Encoded;
use mvr_data_exchange::{DumpDataset, RenderPage};
use mvr_data_search::DeviceMaxSim;
use serde_json::{Map, Value};

/// Encodes a batch of objects.
pub type Encoder = Box<dyn FnMut(&[RawObject], TableRole, &mut Encoded) -> Result<()>>;
/// Counts the objects whose text is too long for a model.
pub type CountLong = Box<dyn Fn(&[RawObject], TableRole) -> Result<usize>>;
/// Loads a model with the user's settings.
pub type LoadModel<'a> = &'a dyn Fn(&ModelRequest) -> Result<Model>;

/// What `embed` was asked for.
#[derive(serde::Serialize)]
pub struct ModelRequest {
    pub(crate) name: String,
    pub(crate) revision: Option<String>,
    pub(crate) device: Option<String>,
    pub(crate) document_length: Option<u32>,
    pub(crate) query_length: Option<u32>,
    pub(crate) pool_factor: f64,
    pub(crate) trust_remote_code: bool,
    pub(crate) batch_size: usize,
}

impl ModelRequest {
    pub(crate) fn has_default_settings(&self) -> bool {
        self.document_length.is_none() && self.query_length.is_none() && self.pool_factor == 1.0
    }
}

/// A model that is ready to encode.
pub struct Model {
    /// With a library, it is given many batches at a time.
    pub encode: Encoder,
    /// Counts the texts that the model would cut, so that the command can say so at the start.
    pub count_long: CountLong,
    /// What decides its vectors, with the defaults filled in.
    pub settings: Option<Map<String, Value>>,
    /// The library that runs it, with its version.
    pub library: Option<String>,
}

/// The calls into Python libraries. The plain binary has none.
#[derive(Clone, Copy, Default)]
pub struct PythonLibraries<'a> {
    /// For `embed`.
    pub load_model: Option<LoadModel<'a>>,
    /// For `import collection --pdf-pages`.
    pub render_page: Option<RenderPage<'a>>,
    /// For `import ir-datasets`.
    pub dump_dataset: Option<DumpDataset<'a>>,
    /// For `search --device`.
    pub device_maxsim: Option<DeviceMaxSim<'a>>,
}

/// The refusal of a command that needs the Python package with one of its extras.
pub(crate) fn needs_python(what_runs: &str, extra: &str) -> Error {
    Error::invalid(format!(
        "{what_runs} in Python: in the MVR-Data checkout run `pip install '.[{extra}]'`, and use the mvrdata that it \
         installs"
    ))
}
