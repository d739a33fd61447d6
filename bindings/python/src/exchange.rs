//! The commands that read or write whole packages. `_commands.py` gives them their public signatures.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mvr_data::{PackageSource, ValidateOptions};
use mvr_data_exchange as exchange;
use pyo3::prelude::*;

use crate::errors::{OrRaise, Warnings};
use crate::search::WithWarnings;
use crate::source::Package;
use crate::supervise::supervised;
use crate::values::{AllowArg, Count, Dtype, WriterArgs, extract_fields, to_json_value};

/// The fields of `mvr_data.Report`.
#[derive(IntoPyObject)]
pub(crate) struct Report {
    path: PathBuf,
    digest: Option<String>,
    rows: BTreeMap<&'static str, usize>,
    set_aside: usize,
    largest_error: Option<f64>,
    warnings: Warnings,
    preview: Option<String>,
    address: Option<String>,
    reused: Option<usize>,
}

impl<D: serde::Serialize> From<exchange::Report<D>> for Report {
    fn from(report: exchange::Report<D>) -> Self {
        let exchange::Report { path, digest, rows, set_aside, warnings, details, .. } = report;
        let rows = rows.into_iter().map(|(role, rows)| (role.name(), rows)).collect();
        let details = serde_json::json!(details);
        let [preview, address] = ["preview", "address"].map(|key| details[key].as_str().map(String::from));
        let largest_error = details["largest_error"].as_f64();
        let reused = details["reused"].as_u64().map(|count| count as usize);
        Self { path, digest, rows, set_aside, largest_error, warnings: Warnings(warnings), preview, address, reused }
    }
}

#[pyfunction]
pub(crate) fn export(
    py: Python<'_>,
    package: Package,
    out: PathBuf,
    to: &str,
    split: Option<String>,
    stored: bool,
    allow: AllowArg,
) -> PyResult<Report> {
    let format = to.parse().or_raise()?;
    let mut options = exchange::ExportOptions::default();
    options.split = split;
    options.stored = stored;
    options.allow = allow.0;
    supervised(py, || exchange::export(package, out, format, &options)).map(Report::from)
}

/// A `mvr_data._arguments.ConvertArgs`.
#[derive(FromPyObject)]
pub(crate) struct ConvertArgs {
    dtype: Option<Dtype>,
    quantize: Option<String>,
    dimensions: Option<Count>,
    sample: Option<Count>,
    queries: Option<Count>,
    split: Option<String>,
    keep_ids: Option<PathBuf>,
    drop_ids: Option<PathBuf>,
    seed: Count,
    writer: WriterArgs,
}

#[pyfunction]
pub(crate) fn convert(py: Python<'_>, package: Package, out: PathBuf, args: &Bound<'_, PyAny>) -> PyResult<Report> {
    let args: ConvertArgs = extract_fields(args)?;
    let mut options = exchange::ConvertOptions::default();
    options.dtype = args.dtype.map(|dtype| dtype.0);
    options.quantize = args.quantize.as_deref().map(str::parse).transpose().or_raise()?;
    options.dimensions = args.dimensions.map(|count| count.0);
    options.sample = args.sample.map(|count| count.0);
    options.queries = args.queries.map(|count| count.0);
    options.split = args.split;
    options.keep_ids = args.keep_ids;
    options.drop_ids = args.drop_ids;
    options.seed = args.seed.0 as u64;
    options.writer = args.writer.0;
    supervised(py, || exchange::convert(package, out, &options)).map(Report::from)
}

#[pyfunction]
pub(crate) fn merge(
    py: Python<'_>,
    out: PathBuf,
    packages: Vec<Package>,
    replace: bool,
    writer: WriterArgs,
) -> PyResult<Report> {
    let mut options = exchange::MergeOptions::default();
    options.replace = replace;
    options.writer = writer.0;
    supervised(py, || exchange::merge(out, &packages, &options)).map(Report::from)
}

#[pyfunction]
pub(crate) fn diff(py: Python<'_>, first: Package, second: Package) -> PyResult<WithWarnings<'_>> {
    let difference = supervised(py, || mvr_data::diff(first, second))?;
    Ok((to_json_value(py, &difference)?, Warnings(difference.warnings)))
}

#[pyfunction]
pub(crate) fn pack(py: Python<'_>, package: Package, archive: PathBuf, level: i32, validate: bool) -> PyResult<Report> {
    let mut options = exchange::PackOptions::default();
    options.compression_level = level;
    options.validate = validate;
    supervised(py, || exchange::pack(package, archive, options)).map(Report::from)
}

#[pyfunction]
pub(crate) fn unpack(py: Python<'_>, archive: PathBuf, out: PathBuf) -> PyResult<Report> {
    supervised(py, || exchange::unpack(archive, out)).map(Report::from)
}

#[pyfunction]
pub(crate) fn index(py: Python<'_>, package: Package) -> PyResult<Report> {
    supervised(py, || exchange::index(package.into_path())).map(Report::from)
}

#[pyfunction]
pub(crate) fn validate(
    py: Python<'_>,
    package: Package,
    detail: bool,
    against: Option<Package>,
) -> PyResult<Bound<'_, PyAny>> {
    let report = supervised(py, || {
        let against = against.map(|other| other.to_reader()).transpose()?;
        mvr_data::validate(package, &ValidateOptions::default().with_detail(detail).with_against(against))
    })?;
    to_json_value(py, &report)
}

#[pyfunction]
pub(crate) fn inspect(py: Python<'_>, package: Package, stats: bool) -> PyResult<Bound<'_, PyAny>> {
    to_json_value(py, &supervised(py, || mvr_data::inspect(package, stats))?)
}
