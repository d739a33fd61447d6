//! What a command asks of Python: models, GPUs, PDFs and `ir_datasets`. The `mvrdata` script gets them too.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use mvr_data::Result;
use mvr_data::options::Argument;
use mvr_data_exchange::{CountLong, Dumped, Encoder, Host, Model, ModelRequest, TextFields, Unseen};
use once_cell::race::OnceBox;

use pyo3::prelude::*;

use crate::call::{call, call_python};
use crate::device::PyTorch;
use crate::embed::EncodedBatch;
use crate::errors::Warnings;
use crate::interpreter::{Interpreter, Script, attached};
use crate::objects::RawObject;
use crate::pdf::PageRenderer;
use crate::values::to_json_value;
use crate::vocabulary::TableRole;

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
    job(&Host {
        load_model: Some(&load_model),
        render_page: Some(&render_page),
        dump_dataset: Some(&dump_dataset),
        device_library: Some(&PyTorch(python)),
        announce: Some(&announce),
    })
}

/// A `_models.Model` as an encoder.
fn encoder_of(model: Py<PyAny>) -> Encoder {
    Encoder(Box::new(move |objects, role, encoded| {
        let (batch, (cut, text_only, picture_only)) = attached(|py| {
            let batch = EncodedBatch::of(model.bind(py), objects.to_vec(), role)?;
            Ok((batch, model.getattr(py, "unseen_in_last_call")?.extract(py)?))
        })?;
        encoded.count_unseen(Unseen { cut, text_only, picture_only });
        batch.push_to(encoded)
    }))
}

fn counter_of(count_long: Py<PyAny>) -> CountLong {
    Box::new(move |objects, role| {
        let objects: Vec<_> = objects.iter().cloned().map(RawObject).collect();
        attached(|py| call(count_long.bind(py), (objects, TableRole(role)))?.extract())
    })
}

fn load_model(request: &ModelRequest<'_>) -> Result<Model> {
    let (count_long, model, settings, library): (_, _, String, String) = attached(|py| {
        let model = call_python(py, "_models", "load", (to_json_value(py, request)?,))?;
        let settings = model.getattr("settings_json")?.extract()?;
        let library = model.getattr("library")?.extract()?;
        Ok((model.getattr("count_long")?.unbind(), model.unbind(), settings, library))
    })?;
    Ok(Model {
        encode: encoder_of(model),
        count_long: counter_of(count_long),
        settings: Some(Argument::parse(&settings)?),
        library: Some(library),
    })
}

/// Runs a line of the `mvrdata` command, and returns its exit code.
#[pyfunction]
pub(crate) fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| with_host(&Script, |host| mvr_data_cli::run(arguments, *host)))
}
