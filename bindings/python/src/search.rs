//! Search and evaluation. `_retrieval.py` gives them their public signatures.

use std::path::PathBuf;

use mvr_data::{PackageSource, Qrels, Result};
use mvr_data_exchange::internal::{EvalJob, RunInput, Scope, SearchJob, Truth};
use mvr_data_search::{EvalOptions, SearchOptions};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::arrow::{Batches, to_table};
use crate::errors::OrRaise;
use crate::source::Package;
use crate::supervise::{Caller, long, with_caller};
use crate::values::{Count, to_plain};

type WithWarnings<'py> = (Bound<'py, PyAny>, Vec<String>);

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
    fn into_input(self, caller: &Caller) -> Result<RunInput> {
        match self {
            Self::File(path) => Ok(RunInput::File(path)),
            Self::Table(batches) => batches.collect(caller).map(RunInput::Table),
        }
    }
}

#[derive(FromPyObject)]
pub(crate) struct Request {
    package: Package,
    k: Count,
    queries: Option<Vec<Array>>,
    metric: Option<String>,
    split: Option<String>,
    exclude_self: bool,
    candidates: Option<Run>,
    output: Option<PathBuf>,
}

/// Searches all of `base`; or only `shards`; or merges `partial` results, of which it takes one at a time.
#[pyfunction]
#[pyo3(signature = (request, shards=None, partial=None))]
pub(crate) fn search(
    py: Python<'_>,
    request: Request,
    shards: Option<Vec<String>>,
    partial: Option<Batches>,
) -> PyResult<WithWarnings<'_>> {
    let mut options = SearchOptions::default();
    (options.k, options.split, options.exclude_self) = (request.k.0, request.split, request.exclude_self);
    options.metric = request.metric.map(|name| name.parse()).transpose().or_raise()?;
    let queries = request.queries.as_ref().map(|arrays| arrays.iter().map(Array::matrix).collect::<Vec<_>>());
    let found = with_caller(py, |caller| {
        let job = SearchJob {
            package: request.package.to_reader()?,
            queries: queries.as_deref(),
            candidates: request.candidates.map(|run| run.into_input(caller)).transpose()?,
            options,
            output: request.output,
        };
        job.run(match (partial, shards) {
            (Some(partial), _) => Scope::Merge(Box::new(partial.pull(caller).map(|batch| Ok(batch?.into())))),
            (None, Some(shards)) => Scope::Shards(shards),
            (None, None) => Scope::All,
        })
    })?;
    Ok((to_table(py, found.run)?, found.warnings))
}

#[pyfunction]
pub(crate) fn read_run(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    to_table(py, long(py, || mvr_data_exchange::read_run(path))?)
}

/// For the benchmark.
#[pyfunction]
pub(crate) fn peak_flops(py: Python<'_>) -> PyResult<f64> {
    long(py, mvr_data_search::internal::peak_flops)
}

/// A package or qrels file, a dictionary, or an exact run: one of the three.
#[derive(FromPyObject)]
pub(crate) struct GivenTruth(Option<Package>, Option<Qrels>, Option<Run>);

impl GivenTruth {
    fn into_truth(self, caller: &Caller) -> Result<Truth> {
        Ok(match self {
            Self(_, _, Some(exact)) => Truth::ExactRun(exact.into_input(caller)?),
            Self(Some(Package::Path(path)), ..) => Truth::Path(path),
            Self(Some(Package::Opened(reader)), ..) => Truth::Package(reader),
            Self(None, qrels, None) => Truth::Qrels(qrels.unwrap_or_default()),
        })
    }
}

#[pyfunction]
pub(crate) fn evaluate<'py>(
    py: Python<'py>,
    truth: GivenTruth,
    run: Run,
    measures: Vec<String>,
    split: Option<String>,
    min_relevance: i16,
    complete: bool,
) -> PyResult<WithWarnings<'py>> {
    let mut options = EvalOptions::default();
    options.measures = measures.iter().map(|name| name.parse()).collect::<Result<_>>().or_raise()?;
    (options.min_relevance, options.complete) = (min_relevance, complete);
    let evaluation = with_caller(py, |caller| {
        EvalJob { truth: truth.into_truth(caller)?, run: run.into_input(caller)?, split, options }.run()
    })?;
    Ok((to_plain(py, &evaluation)?, evaluation.warnings))
}
