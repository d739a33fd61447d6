//! Runs as arguments, and the function that makes them.

use std::path::PathBuf;

use mvr_data::options::Argument;
use mvr_data::{Result, Table};
use mvr_data_exchange::{IndexHits, IndexResults, ReadOptions, Reading, RunInput, RunOptions};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pyo3::types::PyMapping;

use crate::arrow::{Batches, to_table};
use crate::dictionaries::run_as_table;
use crate::errors::{OrRaise, Warnings, WithWarnings};
use crate::source::Package;
use crate::supervise::{Caller, supervised, supervised_with_caller};
use crate::values::AllowArg;

/// A run's file, any Arrow table, or a dictionary.
pub(crate) enum RunArg {
    File(PathBuf),
    Table(Batches),
    Dictionary(Table),
}

impl<'py> FromPyObject<'_, 'py> for RunArg {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if value.cast::<PyMapping>().is_ok() {
            return run_as_table(value.to_owned()).map(Self::Dictionary);
        }
        value.extract().map(Self::File).or_else(|_: PyErr| value.extract().map(Self::Table))
    }
}

impl RunArg {
    pub(crate) fn into_input(self, caller: &Caller) -> Result<RunInput> {
        match self {
            Self::File(path) => Ok(RunInput::File(path)),
            Self::Table(batches) => batches.collect(caller).map(RunInput::Table),
            Self::Dictionary(table) => Ok(RunInput::Table(table)),
        }
    }
}

/// A list of numbers for each query: a 2-D array, or nested lists.
pub(crate) struct Lists<T>(Vec<Vec<T>>);

impl<'py, T: numpy::Element + Copy + FromPyObjectOwned<'py>> FromPyObject<'_, 'py> for Lists<T> {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let Ok(array) = value.extract::<PyReadonlyArray2<'py, T>>() else { return value.extract().map(Self) };
        Ok(Self(array.as_array().rows().into_iter().map(|row| row.to_vec()).collect()))
    }
}

/// An index's results for each query, as rows or as IDs.
#[derive(FromPyObject)]
pub(crate) enum Hits {
    Rows(Lists<i64>),
    Ids(Vec<Vec<String>>),
}

#[pyfunction]
pub(crate) fn make_run(
    py: Python<'_>,
    package: Package,
    hits: Hits,
    scores: Lists<f64>,
    are_distances: bool,
    query_ids: Option<Vec<String>>,
    allow: AllowArg,
) -> PyResult<WithWarnings<'_>> {
    let hits = match hits {
        Hits::Rows(rows) => IndexHits::Rows(rows.0),
        Hits::Ids(ids) => IndexHits::Ids(ids),
    };
    let mut results = IndexResults::new(hits, scores.0);
    results.are_distances = are_distances;
    results.query_ids = query_ids;
    results.allow = allow.0;
    let (run, warnings) = supervised(py, move || {
        let (run, warnings) = mvr_data_exchange::make_run(package.0, &results)?;
        drop(results);
        Ok((run.to_table()?, warnings))
    })?;
    Ok((to_table(py, run)?, Warnings(warnings)))
}

/// How files are read, given a call's arguments of these names.
pub(crate) fn reading_of(
    encoding: Option<String>,
    quoting: Option<String>,
    sheet: Option<String>,
) -> PyResult<Reading> {
    let mut read = ReadOptions::default();
    read.encoding = encoding.as_deref().map(Argument::parse).transpose().or_raise()?;
    read.quoting = quoting.as_deref().map(Argument::parse).transpose().or_raise()?;
    read.sheet = sheet;
    Ok(Reading::new(&read))
}

/// Reads a search's candidates once, for tasks that would each read them again.
#[pyfunction]
pub(crate) fn read_candidates(
    py: Python<'_>,
    run: RunArg,
    columns: Vec<String>,
    encoding: Option<String>,
    quoting: Option<String>,
    sheet: Option<String>,
    allow: AllowArg,
) -> PyResult<WithWarnings<'_>> {
    let reading = reading_of(encoding, quoting, sheet)?;
    let mut options = RunOptions::default();
    options.reading = reading.clone();
    options.columns = (!columns.is_empty()).then(|| columns.join(","));
    options.allow = allow.0;
    let (run, warnings) = supervised_with_caller(py, |caller| run.into_input(caller)?.read_candidates(options))?;
    reading.refuse_if_unused().or_raise()?;
    Ok((to_table(py, run.to_table().or_raise()?)?, Warnings(warnings)))
}
