//! `Manifest`.

use std::path::PathBuf;

use arrow_pyarrow::ToPyArrow;
use mvr_data::LoadManifest;
use mvr_data::storage::split_scheme;
use mvr_data::text::quoted;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::call_python;
use crate::errors::OrRaise;
use crate::opening::open_reader;
use crate::values::{Count, Dtype, to_json_value};
use crate::vocabulary::Role;

/// What a package says about itself.
#[pyclass(frozen, eq, module = "mvr_data")]
#[derive(PartialEq)]
pub(crate) struct Manifest(pub(crate) mvr_data::Manifest);

/// A manifest, or the path of a manifest file.
pub(crate) struct ManifestOrPath(pub(crate) mvr_data::ManifestSource);

impl<'py> FromPyObject<'_, 'py> for ManifestOrPath {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match value.cast::<Manifest>() {
            Ok(manifest) => Ok(Self(manifest.get().0.clone().into())),
            Err(_) => Ok(Self(value.extract::<PathBuf>()?.into())),
        }
    }
}

/// `texts` are the values of `data_version`, `description`, `license` and `source`.
fn with_optional_keys(
    manifest: mvr_data::Result<mvr_data::Manifest>,
    texts: [Option<&str>; 4],
    extensions: Option<Bound<'_, PyDict>>,
) -> PyResult<Manifest> {
    let mut manifest = manifest.or_raise()?;
    for (key, text) in ["data_version", "description", "license", "source"].into_iter().zip(texts) {
        if let Some(text) = text {
            manifest = manifest.with_key(key, text).or_raise()?;
        }
    }
    if let Some(extensions) = extensions {
        let text: String = extensions.py().import("json")?.call_method1("dumps", (extensions,))?.extract()?;
        let keys =
            serde_json::from_str(&text).map_err(|error| PyValueError::new_err(format!("extensions: {error}")))?;
        manifest = manifest.with_extensions(keys).or_raise()?;
    }
    Ok(Manifest(manifest))
}

#[pymethods]
impl Manifest {
    /// Reads the manifest of the package at `root`, which is a folder or an address.
    #[staticmethod]
    fn load(py: Python<'_>, root: PathBuf) -> PyResult<Self> {
        if split_scheme(&root).is_some() {
            return Ok(Self(open_reader(py, root)?.manifest().clone()));
        }
        mvr_data::Manifest::load(root).map(Self).or_raise()
    }

    /// The manifest of a Raw package.
    #[staticmethod]
    #[pyo3(signature = (data_name, *, data_version="1", description=None, license=None, source=None, extensions=None))]
    fn raw(
        data_name: &str,
        data_version: &str,
        description: Option<&str>,
        license: Option<&str>,
        source: Option<&str>,
        extensions: Option<Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        with_optional_keys(
            mvr_data::Manifest::raw(data_name),
            [Some(data_version), description, license, source],
            extensions,
        )
    }

    /// The manifest of an Embedded package. `dtype` is a name, or a PyArrow or NumPy type.
    #[staticmethod]
    #[pyo3(signature = (
        data_name, dimension, dtype, scoring="chamfer", *,
        data_version="1", description=None, license=None, source=None, extensions=None,
    ))]
    #[allow(clippy::too_many_arguments, reason = "they are the manifest's keys")]
    fn embedded(
        data_name: &str,
        dimension: Count,
        dtype: Dtype,
        scoring: &str,
        data_version: &str,
        description: Option<&str>,
        license: Option<&str>,
        source: Option<&str>,
        extensions: Option<Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let manifest = mvr_data::Manifest::embedded(data_name, dimension.0, &dtype.0, scoring);
        with_optional_keys(manifest, [Some(data_version), description, license, source], extensions)
    }

    /// The version of the format.
    fn format_version(&self) -> &str {
        self.0.format_version()
    }

    /// Raw or Embedded.
    fn package_kind<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        call_python(py, "_records", "PackageKind", (self.0.package_kind().to_string(),))
    }

    /// The collection's name.
    fn data_name(&self) -> &str {
        self.0.data_name()
    }

    /// The collection's version.
    fn data_version(&self) -> &str {
        self.0.data_version()
    }

    /// What the collection is, or None.
    fn description(&self) -> Option<&str> {
        self.0.description()
    }

    /// The collection's licence, or None.
    fn license(&self) -> Option<&str> {
        self.0.license()
    }

    /// Where the collection came from, or None.
    fn source(&self) -> Option<&str> {
        self.0.source()
    }

    /// The vectors' dimension, dtype and scoring; None in a Raw package.
    fn vector_config<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(config) = self.0.vector_config() else { return Ok(None) };
        call_python(py, "_records", "VectorConfig", (config.dimension, config.dtype.to_pyarrow(py)?, &config.scoring))
            .map(Some)
    }

    /// The publisher's own keys, which may be none. Provenance is under "mvr-data".
    fn extensions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_json_value(py, &self.0.extensions().cloned().unwrap_or_default())
    }

    /// The canonical schema of a table.
    fn table_schema<'py>(&self, py: Python<'py>, role: Role) -> PyResult<Bound<'py, PyAny>> {
        self.0.table_schema(role.0).to_pyarrow(py)
    }

    #[staticmethod]
    fn _from_bytes(bytes: &[u8]) -> PyResult<Self> {
        mvr_data::Manifest::from_bytes(bytes).map(Self).or_raise()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (&[u8],))> {
        Ok((py.get_type::<Self>().getattr("_from_bytes")?, (self.0.as_bytes(),)))
    }

    fn __repr__(&self) -> String {
        format!("<Manifest of {}>", describe(&self.0))
    }
}

/// A one-line summary, for `__repr__`.
pub(crate) fn describe(manifest: &mvr_data::Manifest) -> String {
    let vector = manifest.vector_config().map(|config| {
        format!(", {} x {}", config.dimension, mvr_data::VectorDtypes::name(&config.dtype).unwrap_or_default())
    });
    let name = quoted(manifest.data_name());
    let version = quoted(manifest.data_version());
    format!("{name}, version {version}, {}{}", manifest.package_kind(), vector.unwrap_or_default())
}
