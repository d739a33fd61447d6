//! What every command is: a request that runs in a host, and gives a report.

use std::sync::Arc;

use mvr_data::options::{FrontEnd, Options, Parameter};
use mvr_data::{Error, Notice, Result};
use mvr_data_search::DeviceLibrary;

use crate::derive::embed::LoadModel;
use crate::import::{DumpDataset, RenderPage};

/// A command's one definition. The request's fields give the parser, the help, Python's arguments and the defaults, and
/// [`Self::run`] checks the rules between them.
///
/// The first paragraph of the request's doc comment says what the command does. Help shows the others after the
/// options.
pub trait Command: Options {
    /// The words after `mvrdata`.
    const NAME: &str;
    /// Command lines for the help, of at most 78 columns.
    const EXAMPLES: &[&str] = &[];
    /// Options that are required, though their fields have a default.
    const REQUIRED: &[&str] = &[];
    /// Options of a group that make no sense for this command.
    const LEFT_OUT: &[&str] = &[];
    /// Options that Python also takes by position, in order.
    const PYTHON_POSITIONAL: &[&str] = &[];

    /// What the command found or wrote.
    type Report;

    /// Does the command's work.
    fn run(self, host: &Host<'_>) -> Result<Self::Report>;

    /// The parameters that `front_end` offers for this command.
    fn offered(front_end: FrontEnd) -> Vec<Parameter> {
        let mut parameters = Self::parameters(front_end);
        parameters.retain(|parameter| !Self::LEFT_OUT.contains(&&*parameter.name));
        for parameter in &mut parameters {
            parameter.is_required |= Self::REQUIRED.contains(&&*parameter.name);
        }
        parameters
    }

    /// The paragraphs of the request's doc comment.
    fn paragraphs() -> Vec<String> {
        let lines: Vec<_> = Self::DOC_LINES.iter().map(|line| line.trim()).collect();
        lines.split(|line| line.is_empty()).map(|paragraph| paragraph.join(" ")).collect()
    }
}

/// What a command asks of the program that runs it. The calls into Python libraries are absent in the plain binary.
#[derive(Clone, Copy, Default)]
pub struct Host<'a> {
    /// Loads the model of `embed`, `ask` and `view`.
    pub load_model: Option<&'a LoadModel>,
    /// Draws the pages of PDFs.
    pub render_page: Option<RenderPage<'a>>,
    /// Fetches a dataset of `ir_datasets`.
    pub dump_dataset: Option<DumpDataset<'a>>,
    /// Computes MaxSim on a GPU.
    pub device_library: Option<&'a dyn DeviceLibrary>,
    /// Shows text and warnings at once, while a long command still runs.
    pub announce: Option<Announce<'a>>,
}

impl Host<'_> {
    /// What loads a model. Without Python it fails, and says how to get that.
    pub fn model_loader(&self) -> LoadModel {
        self.load_model.cloned().unwrap_or_else(|| Arc::new(|_| Err(needs_python("models run", "models"))))
    }
}

/// Shows lines of output, and warnings.
pub type Announce<'a> = &'a dyn Fn(Vec<String>, Vec<Notice>) -> Result<()>;

/// The refusal of a command that needs the Python package with one of its extras.
pub(crate) fn needs_python(what_runs: &str, extra: &str) -> Error {
    Error::invalid(format!(
        "{what_runs} in Python: in the MVR-Data checkout run `pip install '.[{extra}]'`, and use the mvrdata that it \
         installs"
    ))
}
