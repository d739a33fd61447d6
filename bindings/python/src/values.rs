//! Small values, to and from Python.

use arrow_pyarrow::FromPyArrow;
use arrow_schema::DataType;
use mvr_data::{Allow, VectorDtypes, WriterOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyList;

use crate::call::{call, from_input, import};
use crate::errors::OrRaise;

/// Converts to dictionaries, lists and numbers, in the shape of the command's JSON.
pub(crate) fn to_json_value<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    let text = serde_json::to_string(value).map_err(|error| PyValueError::new_err(error.to_string()))?;
    call(&import(py, "json")?.getattr("loads")?, (text,))
}

/// A list of IDs. Anything but a list of plain texts goes through `function` of `_inputs.py`.
pub(crate) fn id_list(ids: &Bound<'_, PyAny>, function: &str) -> PyResult<Vec<PyBackedStr>> {
    let plain = ids.cast_exact::<PyList>().ok().and_then(|list| list.extract().ok());
    plain.map_or_else(|| from_input(ids, function), Ok)
}

/// A name, or a PyArrow or NumPy type.
pub(crate) struct Dtype(pub(crate) DataType);

impl<'py> FromPyObject<'_, 'py> for Dtype {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if value.hasattr("__arrow_c_schema__")? {
            let dtype = DataType::from_pyarrow_bound(&value)?;
            return VectorDtypes::name(&dtype).map(|_| Self(dtype.clone())).or_raise();
        }
        let name: String = from_input(&value, "dtype_name")?;
        VectorDtypes::parse(&name).map(Self).or_raise()
    }
}

/// A size or a count. A negative one is a `ValueError`, where plain conversion would say that it overflows.
pub(crate) struct Count(pub(crate) usize);

impl<'py> FromPyObject<'_, 'py> for Count {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let number: i128 = value.extract()?;
        usize::try_from(number).map(Self).map_err(|_| PyValueError::new_err(format!("{number} is not a size or count")))
    }
}

/// The code of a doubt, or several.
#[derive(Default)]
pub(crate) struct AllowArg(pub(crate) Allow);

impl<'py> FromPyObject<'_, 'py> for AllowArg {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let codes: Vec<String> = from_input(&value, "as_list")?;
        Allow::parse(codes).map(Self).or_raise()
    }
}

/// A `mvr_data.WriterOptions`.
#[derive(Default)]
pub(crate) struct WriterArgs(pub(crate) WriterOptions);

impl<'py> FromPyObject<'_, 'py> for WriterArgs {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if !value.is_instance(&value.py().import("mvr_data._records")?.getattr("WriterOptions")?)? {
            return Err(pyo3::exceptions::PyTypeError::new_err("options must be a mvr_data.WriterOptions"));
        }
        let compression: Option<String> = value.getattr("compression")?.extract()?;
        let options = WriterOptions::default()
            .with_compression(compression.as_deref().unwrap_or("none").parse().or_raise()?)
            .with_shard_bytes(value.getattr("shard_bytes")?.extract::<Count>()?.0 as u64)
            .with_validate(value.getattr("validate")?.is_truthy()?)
            .with_pack_payloads(value.getattr("pack_payloads")?.is_truthy()?)
            .with_allow(value.getattr("allow")?.extract::<AllowArg>()?.0);
        Ok(Self(options))
    }
}
