//! A Python function as an encoder.

use std::sync::Arc;

use mvr_data::{Matrix, Result, Tokens};
use mvr_data_exchange::Encoded;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::call::{call, call_python};
use crate::objects::RawObject;
use crate::supervise::Caller;
use crate::tokens::tokens_in;
use crate::vocabulary::TableRole;

/// What a Python encoder has given for a batch.
pub(crate) struct EncodedBatch {
    arrays: Vec<Array>,
    /// One for each array, or none at all.
    tokens: Vec<Tokens>,
}

impl EncodedBatch {
    pub(crate) fn of(
        encode: &Bound<'_, PyAny>,
        objects: Vec<mvr_data::RawObject>,
        role: mvr_data::TableRole,
    ) -> PyResult<Self> {
        let ids: Vec<_> = objects.iter().map(|object| object.object_id.clone()).collect();
        let encoded = call(encode, (objects.into_iter().map(RawObject).collect::<Vec<_>>(), TableRole(role)))?;
        Self::from_shaped(&call_python(encode.py(), "_arrays", "one_by_one", (encoded,))?, &ids)
    }

    /// What `encode(texts)` gives.
    pub(crate) fn of_texts(encode: &Bound<'_, PyAny>, texts: &[String]) -> PyResult<Self> {
        Self::from_shaped(&call_python(encode.py(), "_arrays", "one_by_one", (call(encode, (texts,))?,))?, texts)
    }

    /// `shaped` is a `_arrays.Shaped` with an array for each of `ids`.
    pub(crate) fn from_shaped(shaped: &Bound<'_, PyAny>, ids: &[String]) -> PyResult<Self> {
        Ok(Self { arrays: shaped.getattr("arrays")?.extract()?, tokens: tokens_in(shaped, ids)? })
    }

    /// Each object's vectors and tokens.
    pub(crate) fn objects(&mut self) -> impl Iterator<Item = (Matrix<'_>, Tokens)> {
        self.arrays.iter().map(Array::matrix).zip(self.tokens.drain(..).chain(std::iter::repeat_with(Tokens::default)))
    }

    pub(crate) fn push_to(mut self, encoded: &mut Encoded) -> Result<()> {
        self.objects().try_for_each(|(vectors, tokens)| encoded.push_with_tokens(vectors, tokens))
    }
}

pub(crate) fn encoder(caller: &Caller, encode: Py<PyAny>) -> mvr_data_exchange::Encoder {
    let (caller, encode) = (caller.clone(), Arc::new(encode));
    mvr_data_exchange::Encoder(Box::new(move |objects, role, encoded| {
        let (encode, objects) = (encode.clone(), objects.to_vec());
        caller.run(move |py| EncodedBatch::of(encode.bind(py), objects, role))?.push_to(encoded)
    }))
}
