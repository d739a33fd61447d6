//! The commands that read or write whole packages. `_commands.py` gives them their public signatures.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mvr_data::ValidateOptions;
use mvr_data_exchange as exchange;
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::source::Package;
use crate::supervise::long;
use crate::values::{Count, Dtype, Storage, to_plain};

/// The fields of `mvr_data.Report`.
#[derive(IntoPyObject)]
pub(crate) struct Report {
    path: PathBuf,
    digest: Option<String>,
    rows: BTreeMap<&'static str, usize>,
    set_aside: usize,
    largest_error: Option<f64>,
    warnings: Vec<String>,
}

impl From<exchange::Report> for Report {
    fn from(report: exchange::Report) -> Self {
        let exchange::Report { path, digest, rows, set_aside, largest_error, warnings, .. } = report;
        let rows = rows.into_iter().map(|(role, rows)| (role.name(), rows)).collect();
        Self { path, digest, rows, set_aside, largest_error, warnings }
    }
}

/// The data name, manifest, strictness and storage.
#[derive(FromPyObject)]
pub(crate) struct Importing(Option<String>, Option<PathBuf>, bool, Storage);

impl Importing {
    fn options(self) -> exchange::ImportOptions {
        let mut options = exchange::ImportOptions::default();
        Self(options.data_name, options.manifest, options.strict, Storage(options.writer)) = self;
        options
    }
}

/// Each is a file with its split or, without one, `[SPLIT=]FILE` as the command takes it.
fn qrels_files(given: Vec<(Option<String>, PathBuf)>) -> Vec<exchange::QrelsFile> {
    let file = |(split, path): (Option<String>, PathBuf)| match split {
        Some(_) => exchange::QrelsFile { split, path },
        None => exchange::QrelsFile::parse(path),
    };
    given.into_iter().map(file).collect()
}

#[pyfunction]
pub(crate) fn import_beir(py: Python<'_>, folder: PathBuf, out: PathBuf, importing: Importing) -> PyResult<Report> {
    long(py, || exchange::import_beir(folder, out, &importing.options())).map(Report::from)
}

type ObjectFiles = (Vec<PathBuf>, Option<String>, Vec<String>);

#[pyfunction]
pub(crate) fn import_collection(
    py: Python<'_>,
    out: PathBuf,
    tables: [ObjectFiles; 2],
    qrels: Vec<(Option<String>, PathBuf)>,
    importing: Importing,
) -> PyResult<Report> {
    let mut collection = exchange::Collection::default();
    for (files, given) in [&mut collection.corpus, &mut collection.queries].into_iter().zip(tables) {
        (files.paths, files.id_column, files.text_columns) = given;
    }
    collection.qrels = qrels_files(qrels);
    long(py, || exchange::import_collection(out, &collection, &importing.options())).map(Report::from)
}

type VectorFiles = (Vec<PathBuf>, Vec<PathBuf>, Vec<PathBuf>, Option<PathBuf>);

#[pyfunction]
pub(crate) fn import_vectors(
    py: Python<'_>,
    out: PathBuf,
    tables: [VectorFiles; 2],
    judgments: (Vec<(Option<String>, PathBuf)>, Option<Package>),
    values: (Option<Dtype>, Option<String>, bool, bool),
    importing: Importing,
) -> PyResult<Report> {
    let mut set = exchange::VectorSet::default();
    for (files, given) in [&mut set.base, &mut set.query].into_iter().zip(tables) {
        (files.paths, files.lengths, files.masks, files.ids) = given;
    }
    set.qrels = qrels_files(judgments.0);
    match judgments.1 {
        Some(Package::Path(path)) => set.judgments_from = Some(path),
        Some(Package::Opened(reader)) => set.judgments_from_opened = Some(reader),
        None => {}
    }
    let dtype;
    (dtype, set.scoring_scheme, set.drop_zero_vectors, set.uint16_as_float16) = values;
    set.dtype = dtype.map(|dtype| dtype.0);
    long(py, || exchange::import_vectors(out, &set, &importing.options())).map(Report::from)
}

#[pyfunction]
pub(crate) fn export(
    py: Python<'_>,
    package: Package,
    out: PathBuf,
    to: &str,
    split: Option<&str>,
) -> PyResult<Report> {
    let format = to.parse().or_raise()?;
    long(py, || exchange::export(package, out, format, split)).map(Report::from)
}

#[pyfunction]
pub(crate) fn convert(
    py: Python<'_>,
    package: Package,
    out: PathBuf,
    dtype: Option<Dtype>,
    sample: Option<Count>,
    seed: Count,
    storage: Storage,
) -> PyResult<Report> {
    let mut options = exchange::ConvertOptions::default();
    (options.dtype, options.sample) = (dtype.map(|dtype| dtype.0), sample.map(|sample| sample.0));
    (options.seed, options.writer) = (seed.0 as u64, storage.0);
    long(py, || exchange::convert(package, out, &options)).map(Report::from)
}

#[pyfunction]
pub(crate) fn merge(py: Python<'_>, out: PathBuf, packages: Vec<Package>, storage: Storage) -> PyResult<Report> {
    long(py, || exchange::merge(out, &packages, storage.0)).map(Report::from)
}

#[pyfunction]
pub(crate) fn pack(py: Python<'_>, package: Package, archive: PathBuf, level: i32, validate: bool) -> PyResult<Report> {
    let mut options = exchange::PackOptions::default();
    (options.compression_level, options.validate) = (level, validate);
    long(py, || exchange::pack(package, archive, options)).map(Report::from)
}

#[pyfunction]
pub(crate) fn unpack(py: Python<'_>, archive: PathBuf, out: PathBuf) -> PyResult<Report> {
    long(py, || exchange::unpack(archive, out)).map(Report::from)
}

#[pyfunction]
pub(crate) fn validate(
    py: Python<'_>,
    package: Package,
    detail: bool,
    against: Option<Package>,
) -> PyResult<Bound<'_, PyAny>> {
    let options = ValidateOptions::default().with_detail(detail);
    let options = match against {
        Some(Package::Path(path)) => options.with_against(Some(path)),
        Some(Package::Opened(reader)) => options.with_against_opened(reader),
        None => options,
    };
    to_plain(py, &long(py, || mvr_data::validate(package, &options))?)
}

#[pyfunction]
pub(crate) fn inspect(py: Python<'_>, package: Package, stats: bool) -> PyResult<Bound<'_, PyAny>> {
    to_plain(py, &long(py, || mvr_data::inspect(package, stats))?)
}
