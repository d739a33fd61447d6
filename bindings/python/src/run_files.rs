//! Reads and writes the files of runs.

use std::path::PathBuf;

use mvr_data::options::Kind;
use mvr_data::{Allow, request};
use mvr_data_exchange::{ReadOptions, Reading, RunInput, RunOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::Given;
use crate::arrow::to_table;
use crate::errors::{Warnings, WithWarnings};
use crate::supervise::supervised_with_caller;

request! {
    /// The arguments of `read_run`.
    struct RunToRead {
        pub path: PathBuf,
        #[option(kind = Kind::ColumnRoles)]
        pub columns: Option<String>,
        pub split: Option<String>,
        pub read: ReadOptions,
        pub allow: Allow,
    }
}

request! {
    /// The arguments of `write_run`.
    struct RunToWrite {
        pub run: RunInput,
        pub path: PathBuf,
        #[option(kind = Kind::ColumnRoles)]
        pub run_columns: Option<String>,
        pub allow: Allow,
    }
}

#[pyfunction]
pub(crate) fn read_run<'py>(arguments: &Bound<'py, PyDict>) -> PyResult<WithWarnings<'py>> {
    let given = Given::extract_options::<RunToRead>(arguments)?;
    let (run, warnings) = supervised_with_caller(arguments.py(), |caller| {
        let RunToRead { path, columns, split, read, allow } = given.into_request(caller)?;
        let mut options = RunOptions::default();
        (options.columns, options.split, options.reading, options.allow) = (columns, split, Reading::new(&read), allow);
        let (run, warnings) = mvr_data_exchange::read_run(path, &options)?;
        options.reading.refuse_if_unused()?;
        Ok((run.to_table()?, warnings))
    })?;
    Ok((to_table(arguments.py(), run)?, Warnings(warnings)))
}

#[pyfunction]
pub(crate) fn write_run(arguments: &Bound<'_, PyDict>) -> PyResult<Warnings> {
    let given = Given::extract_options::<RunToWrite>(arguments)?;
    supervised_with_caller(arguments.py(), |caller| {
        let RunToWrite { run, path, run_columns, allow } = given.into_request(caller)?;
        let mut options = RunOptions::default();
        (options.columns, options.allow) = (run_columns, allow);
        let (run, warnings) = run.read("the run", &options)?;
        mvr_data_exchange::write_run(&run, path)?;
        Ok(Warnings(warnings))
    })
}
