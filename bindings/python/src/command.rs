//! The `mvrdata` command, with models.

use std::ffi::OsString;

use mvr_data::{Error, Result};
use mvr_data_cli::Encoder;
use pyo3::prelude::*;

use crate::embed::call_encoder;
use crate::values::helper;

fn load_model(name: &str) -> Result<Encoder> {
    let load = |py: Python<'_>| helper(py, "_models", "pylate_encoder", (name,)).map(Bound::unbind);
    let encode = Python::attach(load).map_err(Error::external)?;
    Ok(Box::new(move |objects, role, encoded| {
        let arrays = Python::attach(|py| call_encoder(encode.bind(py), objects.to_vec(), role));
        arrays.map_err(Error::external)?.iter().try_for_each(|array| encoded.push(array.matrix()))
    }))
}

#[pyfunction]
pub(crate) fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| mvr_data_cli::run(arguments, Some(&load_model)))
}
