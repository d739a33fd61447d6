//! The `mvrdata` command, with models, GPUs, PDFs and `ir_datasets`.

use std::ffi::OsString;
use std::path::Path;

use mvr_data::{Error, Result};
use mvr_data_cli::{CountLong, Encoder, Model, ModelRequest, PythonLibraries};
use mvr_data_exchange::Unseen;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::{call, call_python};
use crate::device::device_maxsim;
use crate::embed::{EncodedBatch, parse_settings};
use crate::import::dump_dataset;
use crate::objects::RawObject;
use crate::pdf::PageRenderer;
use crate::values::to_json_value;
use crate::vocabulary::TableRole;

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
            Ok((batch, model.getattr(py, "unseen_in_last_call")?.extract(py)?))
        };
        let (batch, (cut, text_only, picture_only)) = Python::attach(encode).map_err(for_command)?;
        encoded.count_unseen(Unseen { cut, text_only, picture_only });
        batch.push_to(encoded)
    })
}

fn counter_of(count_long: Py<PyAny>) -> CountLong {
    Box::new(move |objects, role| {
        let objects: Vec<_> = objects.iter().cloned().map(RawObject).collect();
        Python::attach(|py| call(count_long.bind(py), (objects, TableRole(role)))?.extract()).map_err(for_command)
    })
}

fn load_model(request: &ModelRequest) -> Result<Model> {
    let load = |py: Python<'_>| -> PyResult<(_, _, String, String)> {
        let model = call_python(py, "_models", "load", (to_json_value(py, request)?,))?;
        let settings = model.getattr("settings_json")?.extract()?;
        let library = model.getattr("library")?.extract()?;
        Ok((model.getattr("count_long")?.unbind(), model.unbind(), settings, library))
    };
    let (count_long, model, settings, library) = Python::attach(load).map_err(for_command)?;
    Ok(Model {
        encode: encoder_of(model),
        count_long: counter_of(count_long),
        settings: Some(parse_settings(&settings)?),
        library: Some(library),
    })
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
        mvr_data_cli::run(arguments, python)
    }))
}
