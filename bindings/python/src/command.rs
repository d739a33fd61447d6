//! The `mvrdata` command, with models.

use std::ffi::OsString;

use mvr_data::{Error, Result};
use mvr_data_cli::Encoder;
use pyo3::prelude::*;

use crate::call::call_python;
use crate::embed::call_encoder;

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
    py.detach(|| mvr_data_cli::run(arguments, Some(&load_model)))
}
