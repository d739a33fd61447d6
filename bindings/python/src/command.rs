//! The `mvrdata` command, with models, GPUs, PDFs and `ir_datasets`.

use std::ffi::OsString;
use std::path::Path;

use mvr_data::{Error, Result};
use mvr_data_cli::{Encoder, Model, ModelRequest, PythonLibraries};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::call_python;
use crate::device::device_maxsim;
use crate::embed::{EncodedBatch, parse_settings};
use crate::import::dump_dataset;
use crate::pdf::PageRenderer;
use crate::values::to_json_value;

/// A `ValueError` is a refusal in plain words. Any other exception keeps its name, which may be all that it says.
fn for_command(exception: PyErr) -> Error {
    Python::attach(|py| {
        if exception.is_instance_of::<PyValueError>(py) {
            Error::invalid(exception.value(py))
        } else {
            Error::external(exception)
        }
    })
}

/// A `_models.Model` as an encoder.
fn encoder_of(model: Py<PyAny>) -> Encoder {
    Box::new(move |objects, role, encoded| {
        let encode = |py: Python<'_>| -> PyResult<_> {
            let batch = EncodedBatch::of(model.bind(py), objects.to_vec(), role)?;
            Ok((batch, model.getattr(py, "cut_in_last_call")?.extract(py)?))
        };
        let (batch, cut) = Python::attach(encode).map_err(for_command)?;
        encoded.count_cut_texts(cut);
        batch.push_to(encoded)
    })
}

fn load_model(request: &ModelRequest) -> Result<Model> {
    let load = |py: Python<'_>| -> PyResult<(_, String, String)> {
        let model = call_python(py, "_models", "load", (to_json_value(py, request)?,))?;
        let settings = model.getattr("settings_json")?.extract()?;
        let library = model.getattr("library")?.extract()?;
        Ok((model.unbind(), settings, library))
    };
    let (model, settings, library) = Python::attach(load).map_err(for_command)?;
    Ok(Model { encode: encoder_of(model), settings: Some(parse_settings(&settings)?), library: Some(library) })
}

#[pyfunction]
pub(crate) fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
    let dump =
        |id: &str, folder: &Path, most| Python::attach(|py| dump_dataset(py, id, folder, most)).map_err(for_command);
    let renderer = PageRenderer::new(py)?;
    let render =
        |path: &Path, index, dpi| Python::attach(|py| renderer.render(py, path, index, dpi)).map_err(for_command)?;
    let maxsim = |device: &str, queries, objects| {
        Python::attach(|py| device_maxsim(py, device, queries, objects)).map_err(for_command)
    };
    Ok(py.detach(|| {
        let python = PythonLibraries {
            load_model: Some(&load_model),
            render_page: Some(&render),
            dump_dataset: Some(&dump),
            device_maxsim: Some(&maxsim),
        };
        mvr_data_cli::run_with(arguments, python)
    }))
}
