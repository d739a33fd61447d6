//! A Python function that changes each object's vectors.

use std::path::PathBuf;
use std::sync::Arc;

use mvr_data::Matrix;
use mvr_data_exchange::{Encoded, TransformOptions};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyList};

use crate::call::{call, call_python};
use crate::embed::EncodedBatch;
use crate::exchange::Report;
use crate::source::Package;
use crate::supervise::supervised_with_caller;
use crate::values::{Dtype, WriterArgs, extract_fields};
use crate::vocabulary::Role;

/// A `mvr_data._arguments.TransformArgs`.
#[derive(FromPyObject)]
struct TransformArgs {
    name: String,
    roles: Vec<Role>,
    dtype: Option<Dtype>,
    writer: WriterArgs,
}

#[pyfunction]
pub(crate) fn transform(
    py: Python<'_>,
    package: Package,
    out: PathBuf,
    function: Py<PyAny>,
    args: &Bound<'_, PyAny>,
) -> PyResult<Report> {
    let args: TransformArgs = extract_fields(args)?;
    let mut options = TransformOptions::default();
    options.roles = args.roles.into_iter().map(|role| role.0).collect();
    options.name = args.name;
    options.dtype = args.dtype.map(|dtype| dtype.0);
    options.writer = args.writer.0;
    let function = Arc::new(function);
    let report = supervised_with_caller(py, |caller| {
        mvr_data_exchange::transform(package, out, &options, |matrix: Matrix<'_>, result: &mut Encoded| {
            let function = function.clone();
            let bytes = matrix.bytes().to_vec();
            let dtype = matrix.dtype().name();
            let dimension = matrix.dimension();
            let apply = move |py: Python<'_>| {
                let vectors =
                    call_python(py, "_arrays", "from_bytes", (PyByteArray::new(py, &bytes), dtype, dimension))?;
                let results = PyList::new(py, [call(function.bind(py), (vectors,))?])?;
                EncodedBatch::from_results(&results, &[])
            };
            caller.run(apply)?.push_to(result)
        })
    })?;
    Ok(report.into())
}
