//! A Python function as an encoder.

use std::sync::Arc;

use mvr_data::{Result, Tokens};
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
        Self::from_results(&encoded, &ids)
    }

    /// `results` has an array or an `Encoded` for each of `ids`.
    pub(crate) fn from_results(results: &Bound<'_, PyAny>, ids: &[String]) -> PyResult<Self> {
        let shaped = call_python(results.py(), "_arrays", "one_by_one", (results,))?;
        Ok(Self { arrays: shaped.getattr("arrays")?.extract()?, tokens: tokens_in(&shaped, ids)? })
    }

    pub(crate) fn push_to(self, encoded: &mut Encoded) -> Result<()> {
        let mut tokens = self.tokens.into_iter();
        self.arrays
            .iter()
            .try_for_each(|array| encoded.push_with_tokens(array.matrix(), tokens.next().unwrap_or_default()))
    }
}

pub(crate) fn encoder(caller: &Caller, encode: Py<PyAny>) -> mvr_data_exchange::Encoder {
    let (caller, encode) = (caller.clone(), Arc::new(encode));
    mvr_data_exchange::Encoder(Box::new(move |objects, role, encoded| {
        let (encode, objects) = (encode.clone(), objects.to_vec());
        caller.run(move |py| EncodedBatch::of(encode.bind(py), objects, role))?.push_to(encoded)
    }))
}
