//! MaxSim in half precision, computed by PyTorch.

use mvr_data::half::vec::HalfFloatVecExt;
use mvr_data_search::HalfVectors;
use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use crate::call::call_python;

/// The bits of the halves, with a row for each vector; and the lengths.
type Arrays<'py> = (Bound<'py, PyArray2<u16>>, Bound<'py, PyArray1<i64>>);

fn to_arrays(py: Python<'_>, vectors: HalfVectors) -> PyResult<Arrays<'_>> {
    let shape = [vectors.values.len() / vectors.dimension, vectors.dimension];
    let bits = PyArray1::from_vec(py, vectors.values.reinterpret_into()).reshape(shape)?;
    Ok((bits, PyArray1::from_vec(py, vectors.lengths)))
}

/// The scores, by object and then by query.
pub(crate) fn device_maxsim(
    py: Python<'_>,
    device: &str,
    queries: HalfVectors,
    objects: HalfVectors,
) -> PyResult<Vec<f32>> {
    let scores = call_python(py, "_device", "maxsim", (device, to_arrays(py, queries)?, to_arrays(py, objects)?))?;
    Ok(scores.cast::<PyArray2<f32>>()?.to_vec()?)
}
