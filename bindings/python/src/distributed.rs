//! The steps of a job that `mvr_data.ray` gives to other processes.

use std::path::PathBuf;
use std::sync::Mutex;

use mvr_data::internal::locked;
use mvr_data::{DataReader, Error, Result};
use pyo3::prelude::*;

use crate::embed::{Embedding, encoder};
use crate::errors::OrRaise;
use crate::exchange::Report;
use crate::package::Root;
use crate::reader::BatchReader;
use crate::supervise::{long, with_caller};
use crate::values::Count;
use crate::vocabulary::Role;

/// The driver's side of an embedding. It holds the lock on the saved work until it is closed.
#[pyclass(frozen, module = "mvr_data._native")]
pub(crate) struct EmbedJob(Mutex<Option<mvr_data_exchange::EmbedJob>>);

impl EmbedJob {
    fn with<T>(&self, work: impl FnOnce(&mvr_data_exchange::EmbedJob) -> Result<T>) -> Result<T> {
        work(locked(&self.0).as_ref().ok_or_else(|| Error::invalid("the job is closed"))?)
    }
}

/// The source, the folder of saved work, and each task's role, first row and end.
type Tasks = (PathBuf, PathBuf, Vec<(&'static str, usize, usize)>);

#[pymethods]
impl EmbedJob {
    #[new]
    fn new(py: Python<'_>, raw: Root, out: PathBuf, embedding: Embedding, task_rows: Count) -> PyResult<Self> {
        let start = || mvr_data_exchange::EmbedJob::start(&raw.0, &out, &embedding.options(), Some(task_rows.0));
        Ok(Self(Mutex::new(Some(long(py, start)?))))
    }

    fn tasks(&self, py: Python<'_>) -> PyResult<Tasks> {
        long(py, || {
            self.with(|job| {
                let ranges = job.ranges()?.into_iter().map(|(role, rows)| (role.name(), rows.start, rows.end));
                Ok((job.source().root_path().into(), job.folder().into(), ranges.collect()))
            })
        })
    }

    fn check_encoder(&self, py: Python<'_>, encode: Py<PyAny>) -> PyResult<()> {
        with_caller(py, |caller| self.with(|job| job.check_encoder(&mut encoder(caller, encode))))
    }

    fn commit(&self, py: Python<'_>, warnings: Vec<String>) -> PyResult<Report> {
        long(py, || self.with(|job| job.commit(&warnings))).map(Report::from)
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(locked(&self.0).take()));
    }
}

/// Embeds one task's rows, unless they are saved already, and returns warnings.
#[pyfunction]
pub(crate) fn embed_range(
    py: Python<'_>,
    source: &crate::reader::DataReader,
    folder: PathBuf,
    embedding: Embedding,
    task: (Role, usize, usize),
    encode: Py<PyAny>,
) -> PyResult<Vec<String>> {
    let (options, (Role(role), start, end)) = (embedding.options(), task);
    with_caller(py, |caller| {
        mvr_data_exchange::embed_range(&source.0, &folder, &options, role, start..end, &mut encoder(caller, encode))
    })
}

#[pyfunction]
pub(crate) fn open_complete(py: Python<'_>, package: Root) -> PyResult<crate::reader::DataReader> {
    long(py, || DataReader::open_complete(package.0)).map(crate::reader::DataReader)
}

#[pyfunction]
pub(crate) fn read_shard(py: Python<'_>, package: Root, role: Role, shard: String) -> PyResult<BatchReader> {
    py.detach(|| DataReader::open(package.0)?.scan_shards(role.0, &[shard])).map(BatchReader::from).or_raise()
}

#[pyfunction]
pub(crate) fn discard_parts(py: Python<'_>, root: PathBuf, prefix: &str) -> PyResult<()> {
    long(py, || mvr_data::DatasetPackage::discard_parts(&root, prefix))
}
