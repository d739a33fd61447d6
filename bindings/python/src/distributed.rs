//! The steps of a job that `mvr_data.ray` gives to other processes.

use std::path::PathBuf;
use std::sync::Mutex;

use mvr_data::internal::threads::locked;
use mvr_data::{Error, PackageSource, Result};
use pyo3::prelude::*;

use crate::embed::{EmbedArgs, encoder};
use crate::errors::OrRaise;
use crate::exchange::Report;
use crate::package::DatasetPackage;
use crate::reader::{BatchReader, DataReader};
use crate::source::Package;
use crate::supervise::{supervised, supervised_with_caller};
use crate::values::Count;
use crate::vocabulary::Role;

/// The driver's side of an embedding. It holds the lock on the saved work until it is closed.
#[pyclass(frozen, module = "mvr_data._native")]
pub(crate) struct EmbedJob(Mutex<Option<mvr_data_exchange::internal::EmbedJob>>);

impl EmbedJob {
    fn with_job<T>(&self, work: impl FnOnce(&mvr_data_exchange::internal::EmbedJob) -> Result<T>) -> Result<T> {
        work(locked(&self.0).as_ref().ok_or_else(|| Error::invalid("the job is closed"))?)
    }
}

/// The source, the folder of saved work, and each task's role, first row and end.
type Tasks = (DataReader, PathBuf, Vec<(&'static str, usize, usize)>);

#[pymethods]
impl EmbedJob {
    #[new]
    fn new(py: Python<'_>, raw: Package, out: PathBuf, args: EmbedArgs, task_rows: Count) -> PyResult<Self> {
        let start =
            || mvr_data_exchange::internal::EmbedJob::start(raw.to_reader()?, &out, &args.options(), Some(task_rows.0));
        Ok(Self(Mutex::new(Some(supervised(py, start)?))))
    }

    fn tasks(&self, py: Python<'_>) -> PyResult<Tasks> {
        supervised(py, || {
            self.with_job(|job| {
                let ranges = job.ranges()?.into_iter().map(|(role, rows)| (role.name(), rows.start, rows.end));
                Ok((DataReader(job.source().clone()), job.folder().into(), ranges.collect()))
            })
        })
    }

    fn check_encoder(&self, py: Python<'_>, encode: Py<PyAny>) -> PyResult<()> {
        supervised_with_caller(py, |caller| self.with_job(|job| job.check_encoder(&mut encoder(caller, encode))))
    }

    fn commit(&self, py: Python<'_>, warnings: Vec<String>) -> PyResult<Report> {
        supervised(py, || self.with_job(|job| job.commit(&warnings))).map(Report::from)
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(locked(&self.0).take()));
    }
}

/// Embeds one task's rows, unless they are saved already, and returns warnings.
#[pyfunction]
pub(crate) fn embed_range(
    py: Python<'_>,
    source: &DataReader,
    folder: PathBuf,
    args: EmbedArgs,
    task: (Role, usize, usize),
    encode: Py<PyAny>,
) -> PyResult<Vec<String>> {
    let options = args.options();
    let (Role(role), start, end) = task;
    supervised_with_caller(py, |caller| {
        mvr_data_exchange::internal::embed_range(
            &source.0,
            &folder,
            &options,
            role,
            start..end,
            &mut encoder(caller, encode),
        )
    })
}

/// Opens a path, or gives the reader of a package that is open.
#[pyfunction]
pub(crate) fn open_package(py: Python<'_>, package: Package) -> PyResult<DataReader> {
    supervised(py, || package.to_reader()).map(DataReader)
}

/// The same opened package, with its lookups.
#[pyfunction]
pub(crate) fn as_dataset(reader: &DataReader) -> DatasetPackage {
    DatasetPackage(reader.0.clone().into())
}

/// A table's shards, each with its size in bytes. It is an error if one is lost.
#[pyfunction]
pub(crate) fn shard_sizes(py: Python<'_>, reader: &DataReader, role: Role) -> PyResult<Vec<(String, u64)>> {
    let with_size = |shard: String| {
        let size = reader.0.files().length_hint(&shard);
        (shard, size)
    };
    supervised(py, || Ok(reader.0.checked_shards(role.0)?.into_iter().map(with_size).collect()))
}

#[pyfunction]
pub(crate) fn read_shard(py: Python<'_>, reader: &DataReader, role: Role, shard: String) -> PyResult<BatchReader> {
    py.detach(|| reader.0.scan_shards(role.0, &[shard])).map(BatchReader::from).or_raise()
}

#[pyfunction]
pub(crate) fn discard_parts(py: Python<'_>, root: PathBuf, prefix: &str) -> PyResult<()> {
    supervised(py, || mvr_data::DatasetPackage::discard_parts(&root, prefix))
}
