//! Runs from indexes, and their comparison. `_experiments.py` gives these their public signatures.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::{CompareJob, names_of_runs};
use mvr_data_exchange::{IndexHits, IndexResults, RunOptions};
use mvr_data_search::{CompareOptions, TableFormat};
use pyo3::prelude::*;
use sysinfo::System;

use crate::arrow::to_table;
use crate::errors::{OrRaise, Warnings};
use crate::import::QrelsArgs;
use crate::search::{Run, TruthArgs, WithWarnings};
use crate::source::Package;
use crate::supervise::{supervised, supervised_with_caller};
use crate::values::{AllowArg, extract_fields, to_json_value};

/// A `mvr_data._arguments.IndexResults`. Exactly one of `rows` and `ids` is set.
#[derive(FromPyObject)]
struct GivenResults {
    rows: Option<Vec<Vec<i64>>>,
    ids: Option<Vec<Vec<String>>>,
    scores: Vec<Vec<f64>>,
    are_distances: bool,
    query_ids: Option<Vec<String>>,
    allow: AllowArg,
}

#[pyfunction]
pub(crate) fn make_run<'py>(
    py: Python<'py>,
    package: Package,
    results: &Bound<'py, PyAny>,
) -> PyResult<WithWarnings<'py>> {
    let given: GivenResults = extract_fields(results)?;
    let hits = match given.rows {
        Some(rows) => IndexHits::Rows(rows),
        None => IndexHits::Ids(given.ids.unwrap_or_default()),
    };
    let mut results = IndexResults::new(hits, given.scores);
    results.are_distances = given.are_distances;
    results.query_ids = given.query_ids;
    results.allow = given.allow.0;
    let (run, warnings) = supervised(py, || mvr_data_exchange::make_run(package, &results))?;
    Ok((to_table(py, run)?, Warnings(warnings)))
}

/// Returns warnings.
#[pyfunction]
pub(crate) fn write_run(py: Python<'_>, run: Run, path: PathBuf, allow: AllowArg) -> PyResult<Warnings> {
    let mut options = RunOptions::default();
    options.allow = allow.0;
    supervised_with_caller(py, |caller| {
        let (run, warnings) = run.into_input(caller)?.read("the run", &options)?;
        mvr_data_exchange::write_run(&run, path)?;
        Ok(Warnings(warnings))
    })
}

/// A `mvr_data._arguments.CompareArgs`. The runs are either `paths` or `named`.
#[derive(FromPyObject)]
struct CompareArgs {
    paths: Vec<PathBuf>,
    named: Vec<(String, Run)>,
    exact: Option<Run>,
    baseline: Option<PathBuf>,
    measures: Vec<String>,
    split: Option<String>,
    min_relevance: i16,
    exclude_self: bool,
    run_columns: Option<String>,
    qrels: QrelsArgs,
    allow: AllowArg,
}

/// The table in `format`, or else the dictionary of its JSON.
#[pyfunction]
pub(crate) fn compare<'py>(
    py: Python<'py>,
    truth: TruthArgs,
    args: &Bound<'py, PyAny>,
    format: Option<&str>,
) -> PyResult<WithWarnings<'py>> {
    let format: Option<TableFormat> = format.map(str::parse).transpose().or_raise()?;
    let args: CompareArgs = extract_fields(args)?;
    let comparison = supervised_with_caller(py, |caller| {
        let (runs, baseline) = if args.named.is_empty() {
            names_of_runs(args.paths, args.baseline)?
        } else {
            let runs = args.named.into_iter().map(|(name, run)| Ok((name, run.into_input(caller)?)));
            (runs.collect::<Result<_>>()?, args.baseline.map(|name| name.to_string_lossy().into_owned()))
        };
        let mut options = CompareOptions::default();
        options.measures = args.measures;
        options.baseline = baseline;
        options.min_relevance = args.min_relevance;
        options.exclude_self = args.exclude_self;
        options.allow = args.allow.0;
        let job = CompareJob {
            truth: truth.into_truth(caller)?,
            runs,
            exact: args.exact.map(|run| run.into_input(caller)).transpose()?,
            split: args.split,
            run_columns: args.run_columns,
            qrels: args.qrels.into(),
            options,
        };
        job.run()
    })?;
    let result = match format {
        Some(format) => comparison.to_table(format).into_pyobject(py)?.into_any(),
        None => to_json_value(py, &comparison)?,
    };
    Ok((result, Warnings(comparison.warnings)))
}

/// The bytes of memory that are free, within a container's limit. `None` where the system does not say.
#[pyfunction]
pub(crate) fn available_memory() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    Some(system.available_memory().min(limit)).filter(|&bytes| bytes > 0)
}
