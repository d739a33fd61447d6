//! A Python function as an encoder.

use std::path::PathBuf;
use std::sync::Arc;

use mvr_data::Result;
use mvr_data_exchange::{EmbedOptions, Encoded};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::call::{call, call_python};
use crate::exchange::Report;
use crate::objects::RawObject;
use crate::source::Package;
use crate::supervise::{Caller, supervised_with_caller};
use crate::values::{Count, Dtype, WriterArgs};
use crate::vocabulary::TableRole;

/// A `mvr_data._arguments.EmbedArgs`.
#[derive(FromPyObject)]
pub(crate) struct EmbedArgs {
    dtype: Option<Dtype>,
    batch_size: Count,
    model: Option<String>,
    restart: bool,
    writer: WriterArgs,
}

impl EmbedArgs {
    pub(crate) fn options(self) -> EmbedOptions {
        let mut options = EmbedOptions::default();
        options.dtype = self.dtype.map(|dtype| dtype.0);
        options.batch_size = self.batch_size.0;
        options.model = self.model;
        options.restart = self.restart;
        options.writer = self.writer.0;
        options
    }
}

pub(crate) fn call_encoder(
    encode: &Bound<'_, PyAny>,
    objects: Vec<mvr_data::RawObject>,
    role: mvr_data::TableRole,
) -> PyResult<Vec<Array>> {
    let encoded = call(encode, (objects.into_iter().map(RawObject).collect::<Vec<_>>(), TableRole(role)))?;
    call_python(encode.py(), "_arrays", "matrices", (encoded,))?.extract()
}

pub(crate) fn encoder(
    caller: &Caller,
    encode: Py<PyAny>,
) -> impl FnMut(&[mvr_data::RawObject], mvr_data::TableRole, &mut Encoded) -> Result<()> {
    let encode = Arc::new(encode);
    move |objects, role, encoded| {
        let encode = encode.clone();
        let objects = objects.to_vec();
        let arrays = caller.run(move |py| call_encoder(encode.bind(py), objects, role))?;
        for array in arrays {
            encoded.push(array.matrix())?;
        }
        Ok(())
    }
}

#[pyfunction]
pub(crate) fn embed(
    py: Python<'_>,
    raw: Package,
    out: PathBuf,
    encode: Py<PyAny>,
    args: EmbedArgs,
) -> PyResult<Report> {
    let options = args.options();
    supervised_with_caller(py, |caller| mvr_data_exchange::embed(raw, out, &options, encoder(caller, encode)))
        .map(Report::from)
}
