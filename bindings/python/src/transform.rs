//! A Python function that changes each object's vectors.

use std::sync::Arc;

use mvr_data::Matrix;
use mvr_data_exchange::Encoded;
use mvr_data_exchange::commands::VectorFunction;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyList};

use crate::call::{call, call_python};
use crate::embed::EncodedBatch;
use crate::supervise::Caller;

pub(crate) fn vector_function(caller: &Caller, name: String, function: Py<PyAny>) -> VectorFunction {
    let (caller, function) = (caller.clone(), Arc::new(function));
    let call = Box::new(move |matrix: Matrix<'_>, result: &mut Encoded| {
        let function = function.clone();
        let (bytes, dtype, dimension) = (matrix.bytes().to_vec(), matrix.dtype().name(), matrix.dimension());
        let apply = move |py: Python<'_>| {
            let vectors = call_python(py, "_arrays", "from_bytes", (PyByteArray::new(py, &bytes), dtype, dimension))?;
            let results = PyList::new(py, [call(function.bind(py), (vectors,))?])?;
            EncodedBatch::from_results(&results, &[])
        };
        caller.run(apply)?.push_to(result)
    });
    VectorFunction { name, call }
}
