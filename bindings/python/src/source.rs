//! A package as an argument.

use std::path::PathBuf;

use mvr_data::internal::storage::PackageFiles;
use mvr_data::{PackageSource, Result};
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::package::DatasetPackage;
use crate::reader::DataReader;

/// A path, or a package that Python has opened. That is handed over as it is.
pub(crate) enum Package {
    Path(PathBuf),
    Opened(mvr_data::DataReader),
}

impl<'py> FromPyObject<'_, 'py> for Package {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(package) = value.cast::<DatasetPackage>() {
            return Ok(Self::Opened(package.get().0.reader().or_raise()?.clone()));
        }
        if let Ok(reader) = value.cast::<DataReader>() {
            return Ok(Self::Opened(reader.get().0.clone()));
        }
        value.extract().map(Self::Path)
    }
}

impl PackageSource for Package {
    fn to_files(&self) -> Result<PackageFiles> {
        match self {
            Self::Path(path) => path.to_files(),
            Self::Opened(reader) => reader.to_files(),
        }
    }

    fn to_reader(&self) -> Result<mvr_data::DataReader> {
        match self {
            Self::Path(path) => path.to_reader(),
            Self::Opened(reader) => reader.to_reader(),
        }
    }
}
