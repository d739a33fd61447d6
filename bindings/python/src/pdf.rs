//! The pages of PDFs, drawn in Python.

use std::path::Path;

use mvr_data::{Error, Result};
use mvr_data_exchange::Page;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::call::{call, call_python};

pyo3::import_exception!(mvr_data._pdf, UnreadableError);

/// A `_pdf.PageRenderer`, which keeps one PDF open.
pub(crate) struct PageRenderer(Py<PyAny>);

impl PageRenderer {
    pub(crate) fn new(py: Python<'_>) -> PyResult<Self> {
        Ok(Self(call_python(py, "_pdf", "PageRenderer", ())?.unbind()))
    }

    /// A fault of the PDF is the inner error, to which the importer adds the file's name.
    pub(crate) fn render(&self, py: Python<'_>, path: &Path, index: usize, dpi: u32) -> PyResult<Result<Option<Page>>> {
        let page: Option<(PyBackedBytes, String)> = match call(self.0.bind(py), (path, index, dpi)) {
            Err(fault) if fault.is_instance_of::<UnreadableError>(py) => {
                return Ok(Err(Error::invalid(fault.value(py))));
            }
            drawn => drawn?.extract()?,
        };
        Ok(Ok(page.map(|(png, text)| Page { png: png.to_vec(), text })))
    }
}
