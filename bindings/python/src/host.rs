//! What a command asks of Python: models, GPUs, PDFs and `ir_datasets`. The `mvrdata` script gets them too.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use mvr_data_exchange::{Dumped, Host, LoadModel, TextFields};
use once_cell::race::OnceBox;
use pyo3::prelude::*;

use crate::call::call_python;
use crate::device::PyTorch;
use crate::errors::Warnings;
use crate::interpreter::{Interpreter, Script};
use crate::model::PythonModel;
use crate::pdf::PageRenderer;

/// Runs `job` with a host whose calls go to `python`.
pub(crate) fn with_host<T>(python: &impl Interpreter, job: impl FnOnce(&Host<'_>) -> T) -> T {
    let renderer = OnceBox::new();
    let render_page = |path: &Path, index, dpi| {
        let renderer = renderer.get_or_try_init(|| python.run(PageRenderer::new).map(Arc::new).map(Box::new))?.clone();
        let path = path.to_owned();
        python.run(move |py| renderer.render(py, &path, index, dpi))?
    };
    let dump_dataset = |id: &str, text: &TextFields, folder: &Path, most_records: Option<usize>| {
        let arguments = (id.to_owned(), text.documents.clone(), text.queries.clone(), folder.to_owned(), most_records);
        let (left_out, judged_datasets) =
            python.run(|py| call_python(py, "_ir_datasets", "dump", arguments)?.extract())?;
        Ok(Dumped { left_out, judged_datasets })
    };

    let announce = |lines: Vec<String>, warnings| {
        python.run(|py| call_python(py, "_reports", "announce", (lines, Warnings(warnings))).map(drop))
    };
    let for_models = python.clone();
    let load_model: LoadModel = Arc::new(move |request| PythonModel::load(&for_models, request)?.on(&for_models));
    job(&Host {
        load_model: Some(&load_model),
        render_page: Some(&render_page),
        dump_dataset: Some(&dump_dataset),
        device_library: Some(&PyTorch(python)),
        announce: Some(&announce),
    })
}

/// Runs a line of the `mvrdata` command, and returns its exit code.
#[pyfunction]
pub(crate) fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| with_host(&Script, |host| mvr_data_cli::run(arguments, *host)))
}
