//! Search and evaluation. `_retrieval.py` gives them their public signatures.

use std::path::PathBuf;

use mvr_data::{DataReader, Qrels, Result, TableRole};
use mvr_data_exchange::{RunWriter, read_qrels};
use mvr_data_search::{EvalOptions, Search, SearchOptions};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::arrow::{Batches, to_table};
use crate::errors::OrRaise;
use crate::package::Root;
use crate::supervise::{long, with_caller};
use crate::values::{Count, to_plain};

type WithWarnings<'py> = (Bound<'py, PyAny>, Vec<String>);

#[derive(FromPyObject)]
pub(crate) struct Request {
    package: Root,
    k: Count,
    queries: Option<Vec<Array>>,
    metric: Option<String>,
    split: Option<String>,
    exclude_self: bool,
    candidates: Option<Batches>,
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
        let package = DataReader::open_complete(request.package.0)?;
        let writer = request.output.map(|path| RunWriter::create(path, &package)).transpose()?;
        options.candidates = request.candidates.map(|run| run.collect(caller)).transpose()?;
        let search = Search::new(&package, queries.as_deref(), &options)?;
        let found = match partial {
            Some(partial) => search.merge(partial.pull(caller).map(|batch| Ok(batch?.into()))),
            None => search.scan(shards.as_ref().unwrap_or(&package.table_info(TableRole::base()).shards)),
        }?;
        writer.map(|writer| writer.write(&found.run)).transpose().map(|_| found)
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
    long(py, mvr_data_search::peak_flops)
}

/// A package or qrels file, a dictionary, or an exact run: one of the three.
#[derive(FromPyObject)]
pub(crate) struct Truth(Option<Root>, Option<Qrels>, Option<Batches>);

#[pyfunction]
pub(crate) fn evaluate<'py>(
    py: Python<'py>,
    truth: Truth,
    run: Batches,
    measures: Vec<String>,
    split: Option<&str>,
    min_relevance: i16,
    complete: bool,
) -> PyResult<WithWarnings<'py>> {
    let mut options = EvalOptions::default();
    options.measures = measures.iter().map(|name| name.parse()).collect::<Result<_>>().or_raise()?;
    (options.min_relevance, options.complete) = (min_relevance, complete);
    let (evaluation, mut warnings) = with_caller(py, |caller| {
        let (run, Truth(path, qrels, exact)) = (run.collect(caller)?, truth);
        if let Some(exact) = exact {
            return Ok((mvr_data_search::evaluate_exact(&exact.collect(caller)?, &run, &options)?, Vec::new()));
        }
        let read = path.map(|path| read_qrels(path.0, split)).transpose()?;
        let (qrels, warnings) = read.unwrap_or((qrels.unwrap_or_default(), Vec::new()));
        Ok((mvr_data_search::evaluate(&qrels, &run, &options)?, warnings))
    })?;
    let plain = to_plain(py, &evaluation)?;
    warnings.extend(evaluation.warnings);
    Ok((plain, warnings))
}
