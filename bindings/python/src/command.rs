//! The `mvrdata` command, with models and `ir_datasets`.

use std::ffi::OsString;
use std::path::Path;

use mvr_data::{Error, Result};
use mvr_data_cli::{Encoder, PythonLibraries};
use pyo3::prelude::*;

use crate::call::call_python;
use crate::embed::call_encoder;
use crate::import::dump_dataset;

fn load_model(name: &str) -> Result<Encoder> {
    let load = |py: Python<'_>| call_python(py, "_models", "pylate_encoder", (name,)).map(Bound::unbind);
    let encode = Python::attach(load).map_err(Error::external)?;
    Ok(Box::new(move |objects, role, encoded| {
        let arrays = Python::attach(|py| call_encoder(encode.bind(py), objects.to_vec(), role));
        for array in arrays.map_err(Error::external)? {
            encoded.push(array.matrix())?;
        }
        Ok(())
    }))
}

#[pyfunction]
pub(crate) fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let dump = |id: &str, folder: &Path, most| {
        Python::attach(|py| dump_dataset(py, id, folder, most)).map_err(Error::external)
    };
    py.detach(|| {
        mvr_data_cli::run_with(arguments, PythonLibraries { load_model: Some(&load_model), dump_dataset: Some(&dump) })
    })
}
