//! A Raw object and its components.

use mvr_data::text::{listed, quoted};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::call::call_python;
use crate::opening::reading;

/// One part of a Raw object.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct Component(pub(crate) mvr_data::Component);

#[pymethods]
impl Component {
    /// The component's name within the object, such as "title".
    #[getter]
    fn component_id(&self) -> &str {
        &self.0.component_id
    }

    /// "text", "image", "audio", "video" or any other word.
    #[getter]
    fn modality(&self) -> &str {
        &self.0.modality
    }

    /// The MIME type.
    #[getter]
    fn media_type(&self) -> &str {
        &self.0.media_type
    }

    /// The name of its bytes within the package.
    #[getter]
    fn payload_uri(&self) -> &str {
        &self.0.payload_uri
    }

    /// The component's bytes.
    fn read<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &reading(py, self.0.reader(), || self.0.read())?))
    }

    fn __repr__(&self) -> String {
        let id = quoted(self.component_id());
        let modality = quoted(self.modality());
        let media_type = quoted(self.media_type());
        format!("<Component {id}, modality {modality}, media type {media_type}>")
    }

    fn _repr_html_<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        call_python(slf.py(), "_notebook", "component_html", (slf,))
    }
}

/// An object of a Raw package. A notebook shows its text, pictures and sound.
#[pyclass(frozen, module = "mvr_data")]
pub(crate) struct RawObject(pub(crate) mvr_data::RawObject);

#[pymethods]
impl RawObject {
    /// The object's ID.
    #[getter]
    fn object_id(&self) -> &str {
        &self.0.object_id
    }

    /// The object's components, in order.
    #[getter]
    pub(crate) fn components(&self) -> Vec<Component> {
        self.0.components.iter().cloned().map(Component).collect()
    }

    /// The components of modality "text", in order, joined by one space.
    #[getter]
    fn text(&self, py: Python<'_>) -> PyResult<String> {
        let Some(first) = self.0.components.first() else { return Ok(String::new()) };
        reading(py, first.reader(), || self.0.text())
    }

    fn __repr__(&self) -> String {
        let parts = listed(self.0.components.iter().map(|part| &part.component_id));
        format!("<RawObject {} with components {parts}>", quoted(self.object_id()))
    }

    fn _repr_html_<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        call_python(slf.py(), "_notebook", "object_html", (slf,))
    }
}
