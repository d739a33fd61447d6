//! A Python function as an encoder.

use std::path::PathBuf;
use std::sync::Arc;

use mvr_data::Result;
use mvr_data_exchange::{EmbedOptions, Encoded};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::exchange::Report;
use crate::objects::RawObject;
use crate::source::Package;
use crate::supervise::{Caller, with_caller};
use crate::values::{Count, Dtype, Storage, helper};
use crate::vocabulary::TableRole;

/// The dtype, batch size, model's name, whether to restart, and storage.
#[derive(FromPyObject)]
pub(crate) struct Embedding(Option<Dtype>, Count, Option<String>, bool, Storage);

impl Embedding {
    pub(crate) fn options(self) -> EmbedOptions {
        let (mut options, dtype) = (EmbedOptions::default(), self.0.map(|dtype| dtype.0));
        (options.dtype, options.batch_size, options.model) = (dtype, self.1.0, self.2);
        (options.restart, options.writer) = (self.3, self.4.0);
        options
    }
}

pub(crate) fn call_encoder(
    encode: &Bound<'_, PyAny>,
    objects: Vec<mvr_data::RawObject>,
    role: mvr_data::TableRole,
) -> PyResult<Vec<Array>> {
    let encoded = encode.call1((objects.into_iter().map(RawObject).collect::<Vec<_>>(), TableRole(role)))?;
    helper(encode.py(), "_arrays", "matrices", (encoded,))?.extract()
}

pub(crate) fn encoder(
    caller: &Caller,
    encode: Py<PyAny>,
) -> impl FnMut(&[mvr_data::RawObject], mvr_data::TableRole, &mut Encoded) -> Result<()> {
    let encode = Arc::new(encode);
    move |objects, role, encoded| {
        let (encode, objects) = (encode.clone(), objects.to_vec());
        let arrays = caller.run(move |py| call_encoder(encode.bind(py), objects, role))?;
        arrays.iter().try_for_each(|array| encoded.push(array.matrix()))
    }
}

#[pyfunction]
pub(crate) fn embed(
    py: Python<'_>,
    raw: Package,
    out: PathBuf,
    encode: Py<PyAny>,
    embedding: Embedding,
) -> PyResult<Report> {
    let options = embedding.options();
    with_caller(py, |caller| mvr_data_exchange::embed(raw, out, &options, encoder(caller, encode))).map(Report::from)
}
