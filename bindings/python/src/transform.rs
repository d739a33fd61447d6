//! A Python function that changes each object's vectors.

use std::sync::Arc;

use mvr_data::Tokens;
use mvr_data_exchange::commands::VectorFunction;
use mvr_data_exchange::{ChangeVectors, Encoded, ObjectToChange};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::arrow::to_table;
use crate::call::call_python;
use crate::embed::EncodedBatch;
use crate::errors::OrRaise;
use crate::supervise::Caller;

pub(crate) fn vector_function(caller: &Caller, name: String, function: Py<PyAny>) -> VectorFunction {
    let caller = caller.clone();
    VectorFunction { name, bind: Box::new(move |with_context| bound(caller, Arc::new(function), with_context)) }
}

/// An object's ID, and its tokens as a table or None.
fn context_of(py: Python<'_>, (id, tokens): (String, Tokens)) -> PyResult<(String, Option<Bound<'_, PyAny>>)> {
    let table = (!tokens.is_empty()).then(|| to_table(py, tokens.to_batch().or_raise()?.into()));
    Ok((id, table.transpose()?))
}

fn bound(caller: Caller, function: Arc<Py<PyAny>>, with_context: bool) -> Box<ChangeVectors<'static>> {
    Box::new(move |objects: &[ObjectToChange<'_>], results: &mut [Encoded]| {
        let Some(first) = objects.first() else { return Ok(()) };
        let (function, dtype, dimension) = (function.clone(), first.vectors.dtype().name(), first.vectors.dimension());
        let bytes = Vec::from_iter(objects.iter().map(|object| object.vectors.bytes())).concat();
        let lengths = Vec::from_iter(objects.iter().map(|object| object.vectors.rows()));
        let in_context = objects.iter().filter(|_| with_context);
        let contexts = Vec::from_iter(in_context.map(|object| (object.object_id.to_owned(), object.tokens.clone())));
        let apply = move |py: Python<'_>| {
            let contexts = contexts.into_iter().map(|context| context_of(py, context)).collect::<PyResult<Vec<_>>>()?;
            let arguments = (function.bind(py), PyByteArray::new(py, &bytes), dtype, dimension, lengths, contexts);
            EncodedBatch::from_shaped(&call_python(py, "_arrays", "transformed", arguments)?, &[])
        };
        let mut changed = caller.run(apply)?;
        changed
            .objects()
            .zip(results)
            .try_for_each(|((vectors, tokens), result)| result.push_with_tokens(vectors, tokens))
    })
}
