//! A package as an argument.

use mvr_data_remote::Location;
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::package::DatasetPackage;
use crate::reader::DataReader;

/// A path, an address, or a package that Python has opened. An opened package is handed over as it is.
pub(crate) struct Package(pub(crate) Location);

impl<'py> FromPyObject<'_, 'py> for Package {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(package) = value.cast::<DatasetPackage>() {
            return Ok(Self(Location::Opened(package.get().package.reader().or_raise()?.clone())));
        }
        if let Ok(reader) = value.cast::<DataReader>() {
            return Ok(Self(Location::Opened(reader.get().0.clone())));
        }
        Ok(Self(Location::Named(value.extract()?)))
    }
}
