//! Roles, schemas and dtypes.

use arrow_pyarrow::ToPyArrow;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::errors::OrRaise;
use crate::values::{Count, Dtype};

/// One of a package's three tables. Its name is taken wherever a role is, and compares equal to it.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct TableRole(pub(crate) mvr_data::TableRole);

/// A role or its name.
pub(crate) struct Role(pub(crate) mvr_data::TableRole);

impl<'py> FromPyObject<'_, 'py> for Role {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match (value.cast::<TableRole>(), value.extract::<String>()) {
            (Ok(role), _) => Ok(Self(role.get().0)),
            (_, Ok(name)) => name.parse().map(Self).or_raise(),
            _ => Err(PyTypeError::new_err("a role is a TableRole or its name")),
        }
    }
}

#[pymethods]
impl TableRole {
    /// The objects that are searched.
    #[staticmethod]
    fn base() -> Self {
        Self(mvr_data::TableRole::base())
    }

    /// The queries.
    #[staticmethod]
    fn query() -> Self {
        Self(mvr_data::TableRole::query())
    }

    /// The relevance judgments.
    #[staticmethod]
    fn ground_truth() -> Self {
        Self(mvr_data::TableRole::ground_truth())
    }

    /// The role's name, which is also its folder's.
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn __eq__(&self, other: &Bound<'_, PyAny>) -> bool {
        other.extract().is_ok_and(|Role(other)| other == self.0)
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        PyString::new(py, self.name()).hash()
    }

    fn __str__(&self) -> &'static str {
        self.name()
    }

    fn __repr__(&self) -> String {
        format!("TableRole.{}()", self.0)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, pyo3::types::PyTuple>)> {
        Ok((py.get_type::<Self>().getattr(self.name())?, pyo3::types::PyTuple::empty(py)))
    }
}

/// The schema of a Raw package's objects and queries.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct RawObjectSchema;

#[pymethods]
impl RawObjectSchema {
    /// The schema, as a pyarrow.Schema.
    #[staticmethod]
    fn make(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        mvr_data::RawObjectSchema::make().to_pyarrow(py)
    }
}

/// The schema of an Embedded package's objects and queries.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct EmbeddedObjectSchema;

#[pymethods]
impl EmbeddedObjectSchema {
    /// The schema for vectors of this dimension and dtype, as a pyarrow.Schema.
    #[staticmethod]
    fn make(py: Python<'_>, dimension: Count, dtype: Dtype) -> PyResult<Bound<'_, PyAny>> {
        mvr_data::EmbeddedObjectSchema::make(dimension.0, &dtype.0).or_raise()?.to_pyarrow(py)
    }
}

/// The schema of the judgments.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct GroundTruthSchema;

#[pymethods]
impl GroundTruthSchema {
    /// The schema, as a pyarrow.Schema.
    #[staticmethod]
    fn make(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        mvr_data::GroundTruthSchema::make().to_pyarrow(py)
    }
}

/// Converts between the manifest's dtype names and PyArrow types.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct VectorDtypes;

#[pymethods]
impl VectorDtypes {
    /// The type that a name such as "float16" stands for.
    #[staticmethod]
    fn parse<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        mvr_data::VectorDtypes::parse(name).or_raise()?.to_pyarrow(py)
    }

    /// The manifest's name for a type.
    #[staticmethod]
    fn name(dtype: Dtype) -> PyResult<&'static str> {
        mvr_data::VectorDtypes::name(&dtype.0).or_raise()
    }

    /// Every supported type.
    #[staticmethod]
    fn all(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        mvr_data::VectorDtypes::all().to_pyarrow(py)
    }
}
