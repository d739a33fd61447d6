//! Search and evaluation. `_retrieval.py` gives them their public signatures.

use std::path::PathBuf;

use mvr_data::{PackageSource, Qrels, Result};
use mvr_data_exchange::RunOptions;
use mvr_data_exchange::{EvalJob, RunInput, Scope, SearchJob, Truth};
use mvr_data_search::Search;
use mvr_data_search::{EvalOptions, SearchOptions};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::arrow::{Batches, to_table};
use crate::device::device_maxsim;
use crate::errors::{OrRaise, Warnings};
use crate::import::QrelsArgs;
use crate::source::Package;
use crate::supervise::{Caller, supervised, supervised_with_caller};
use crate::values::{AllowArg, Count, extract_fields, to_json_value};

pub(crate) type WithWarnings<'py> = (Bound<'py, PyAny>, Warnings);

/// A run's file, or any Arrow table.
pub(crate) enum Run {
    File(PathBuf),
    Table(Batches),
}

impl<'py> FromPyObject<'_, 'py> for Run {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        value.extract().map(Self::File).or_else(|_: PyErr| value.extract().map(Self::Table))
    }
}

impl Run {
    pub(crate) fn into_input(self, caller: &Caller) -> Result<RunInput> {
        match self {
            Self::File(path) => Ok(RunInput::File(path)),
            Self::Table(batches) => batches.collect(caller).map(RunInput::Table),
        }
    }
}

/// A `mvr_data._retrieval.Request`.
#[derive(FromPyObject)]
pub(crate) struct Request {
    package: Package,
    k: Count,
    queries: Option<Vec<Array>>,
    queries_from: Option<Package>,
    metric: Option<String>,
    split: Option<String>,
    exclude_self: bool,
    candidates: Option<Run>,
    skip_unknown: bool,
    run_columns: Option<String>,
    output: Option<PathBuf>,
    device: Option<String>,
    threads: Option<Count>,
    allow: AllowArg,
}

/// Searches all of `base`; or only `shards`; or merges `partial` results, of which it takes one at a time.
#[pyfunction]
#[pyo3(signature = (request, shards=None, partial=None))]
pub(crate) fn search(
    py: Python<'_>,
    #[pyo3(from_py_with = extract_fields)] request: Request,
    shards: Option<Vec<String>>,
    partial: Option<Batches>,
) -> PyResult<WithWarnings<'_>> {
    let mut options = SearchOptions::default();
    options.k = request.k.0;
    options.split = request.split;
    options.exclude_self = request.exclude_self;
    options.skip_unknown = request.skip_unknown;
    options.allow = request.allow.0;
    options.threads = request.threads.map(|threads| threads.0);
    if let Some(name) = request.metric {
        options.metric = Some(name.parse().or_raise()?);
    }
    let queries = request.queries.as_ref().map(|arrays| arrays.iter().map(Array::matrix).collect::<Vec<_>>());
    let found = supervised_with_caller(py, |caller| {
        if let Some(other) = request.queries_from {
            options.queries_from = Some(other.to_reader()?);
        }
        let maxsim = |device: &str, queries, objects| {
            let device = device.to_owned();
            caller.run(move |py| device_maxsim(py, &device, queries, objects))
        };
        let job = SearchJob {
            package: request.package.to_reader()?,
            queries: queries.as_deref(),
            candidates: match request.candidates {
                Some(run) => Some(run.into_input(caller)?),
                None => None,
            },
            run_columns: request.run_columns,
            options,
            device: request.device.as_deref(),
            device_maxsim: &maxsim,
            output: request.output,
        };
        job.run(match (partial, shards) {
            (Some(partial), _) => Scope::Merge(Box::new(partial.pull(caller).map(|batch| Ok(batch?.into())))),
            (None, Some(shards)) => Scope::Shards(shards),
            (None, None) => Scope::All,
        })
    })?;
    Ok((to_table(py, found.run)?, Warnings(found.warnings)))
}

/// Reads a search's candidates once, for tasks that would each read them again.
#[pyfunction]
pub(crate) fn read_candidates(
    py: Python<'_>,
    run: Run,
    columns: Option<String>,
    allow: AllowArg,
) -> PyResult<WithWarnings<'_>> {
    let mut options = RunOptions::default();
    options.columns = columns;
    options.allow = allow.0;
    let (table, warnings) = supervised_with_caller(py, |caller| run.into_input(caller)?.read_candidates(options))?;
    Ok((to_table(py, table)?, Warnings(warnings)))
}

/// For the benchmark.
#[pyfunction]
pub(crate) fn peak_flops(py: Python<'_>) -> PyResult<f64> {
    supervised(py, mvr_data_search::peak_flops)
}

/// For the benchmark and tests: how many pairs of a query and an object a search scores exactly.
#[pyfunction]
pub(crate) fn scored_pairs(py: Python<'_>, package: Package, k: Count, queries: Vec<Array>) -> PyResult<usize> {
    let mut options = SearchOptions::default();
    options.k = k.0;
    let queries: Vec<_> = queries.iter().map(Array::matrix).collect();
    supervised(py, || {
        let reader = package.to_reader()?;
        let search = Search::new(&reader, Some(&queries), &options, Vec::new())?;
        search.scan_all()?;
        Ok(search.scored_pairs())
    })
}

/// A `mvr_data._arguments.TruthArgs`: what a run is scored against. Exactly one field is set.
#[derive(FromPyObject)]
pub(crate) struct TruthArgs {
    package_or_file: Option<Package>,
    qrels: Option<Qrels>,
    exact_run: Option<Run>,
}

impl TruthArgs {
    pub(crate) fn into_truth(self, caller: &Caller) -> Result<Truth> {
        if let Some(run) = self.exact_run {
            return Ok(Truth::ExactRun(run.into_input(caller)?));
        }
        Ok(match self.package_or_file {
            Some(Package::Named(location)) => Truth::at(location)?,
            Some(Package::Opened(reader)) => Truth::Package(reader),
            None => Truth::Qrels(self.qrels.unwrap_or_default()),
        })
    }
}

/// A `mvr_data._arguments.EvalArgs`.
#[derive(FromPyObject)]
pub(crate) struct EvalArgs {
    measures: Vec<String>,
    split: Option<String>,
    min_relevance: i16,
    complete: bool,
    exclude_self: bool,
    run_columns: Option<String>,
    qrels: QrelsArgs,
    allow: AllowArg,
}

#[pyfunction]
pub(crate) fn evaluate(
    py: Python<'_>,
    truth: TruthArgs,
    run: Run,
    #[pyo3(from_py_with = extract_fields)] args: EvalArgs,
) -> PyResult<WithWarnings<'_>> {
    let mut options = EvalOptions::default();
    options.measures = args.measures.iter().map(|name| name.parse()).collect::<Result<_>>().or_raise()?;
    options.min_relevance = args.min_relevance;
    options.complete = args.complete;
    options.exclude_self = args.exclude_self;
    options.allow = args.allow.0;
    let evaluation = supervised_with_caller(py, |caller| {
        let job = EvalJob {
            truth: truth.into_truth(caller)?,
            run: run.into_input(caller)?,
            split: args.split,
            run_columns: args.run_columns,
            qrels: args.qrels.into(),
            options,
        };
        job.run()
    })?;
    Ok((to_json_value(py, &evaluation)?, Warnings(evaluation.warnings)))
}

/// The matches, and warnings.
#[pyfunction]
pub(crate) fn explain<'py>(
    py: Python<'py>,
    package: Package,
    query_id: &str,
    object_id: &str,
    metric: Option<&str>,
) -> PyResult<WithWarnings<'py>> {
    let (matches, warnings) = supervised(py, || {
        let (reader, unsealed) = package.to_reader()?.verified()?;
        let matches = mvr_data_search::explain(&reader, query_id, object_id, metric.map(str::parse).transpose()?)?;
        let warnings = unsealed.into_iter().chain(reader.token_warning()?).collect();
        Ok((mvr_data_search::matches_to_batch(&matches)?, warnings))
    })?;
    Ok((to_table(py, matches.into())?, Warnings(warnings)))
}
