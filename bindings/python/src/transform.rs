//! A Python function that changes each object's vectors.

use std::sync::Arc;

use mvr_data::Matrix;
use mvr_data_exchange::Encoded;
use mvr_data_exchange::commands::VectorFunction;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::call::call_python;
use crate::embed::EncodedBatch;
use crate::supervise::Caller;

pub(crate) fn vector_function(caller: &Caller, name: String, function: Py<PyAny>) -> VectorFunction {
    let (caller, function) = (caller.clone(), Arc::new(function));
    let call = Box::new(move |matrices: &[Matrix<'_>], results: &mut [Encoded]| {
        let Some(first) = matrices.first() else { return Ok(()) };
        let (function, dtype, dimension) = (function.clone(), first.dtype().name(), first.dimension());
        let bytes = Vec::from_iter(matrices.iter().map(Matrix::bytes)).concat();
        let lengths = Vec::from_iter(matrices.iter().map(Matrix::rows));
        let apply = move |py: Python<'_>| {
            let arguments = (function.bind(py), PyByteArray::new(py, &bytes), dtype, dimension, lengths);
            EncodedBatch::from_shaped(&call_python(py, "_arrays", "transformed", arguments)?, &[])
        };
        let mut changed = caller.run(apply)?;
        changed
            .objects()
            .zip(results)
            .try_for_each(|((vectors, tokens), result)| result.push_with_tokens(vectors, tokens))
    });
    VectorFunction { name, call }
}
