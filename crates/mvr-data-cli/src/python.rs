//! What only the command that the Python package installs can do.

use mvr_data::Error;
use mvr_data_exchange::internal::DumpDataset;

use crate::ModelLoader;

/// The calls into Python libraries. The plain binary has none.
#[derive(Clone, Copy, Default)]
pub struct PythonLibraries<'a> {
    /// For `embed`.
    pub load_model: Option<ModelLoader<'a>>,
    /// For `import ir-datasets`.
    pub dump_dataset: Option<DumpDataset<'a>>,
}

/// The refusal of a command that needs the Python package with one of its extras.
pub(crate) fn needs_python(what_runs: &str, extra: &str) -> Error {
    Error::invalid(format!(
        "{what_runs} in Python: in the MVR-Data checkout run `pip install '.[{extra}]'`, and use the mvrdata that it \
         installs"
    ))
}
