//! The steps of a job that `mvr_data.ray` gives to other processes.

use std::path::PathBuf;
use std::sync::Mutex;

use mvr_data::storage::ClaimToken;
use mvr_data::threads::{ProcessBound, locked};
use mvr_data::{Error, PackageSource, Result};
use mvr_data_exchange::EmbedJob as Job;
use mvr_data_exchange::commands::{Embed, Ids, Scope, Search};
use mvr_data_remote::Location;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::Given;
use crate::arrow::{Batches, import_batch, to_batch, to_schema, to_table};
use crate::commands::written;
use crate::embed::encoder;
use crate::errors::{OrRaise, Warnings, WithWarnings, warn};
use crate::host::with_host;
use crate::package::DatasetPackage;
use crate::reader::{BatchReader, DataReader};
use crate::runs::reading_of;
use crate::source::Package;
use crate::supervise::{supervised, supervised_with_caller};
use crate::values::AllowArg;
use crate::values::Count;
use crate::vocabulary::Role;

/// The driver's side of an embedding. It holds the claim on the saved work until it is closed.
#[pyclass(frozen, module = "mvr_data._native")]
pub(crate) struct EmbedJob(ProcessBound<Mutex<Option<Job>>>);

impl EmbedJob {
    fn with_job<T>(&self, work: impl FnOnce(&mut Job) -> Result<T>) -> Result<T> {
        let closed = || Error::invalid("the job is closed");
        work(locked(self.0.get().ok_or_else(closed)?).as_mut().ok_or_else(closed)?)
    }
}

/// The folder of saved work, and the signature of the job that has claimed it.
type Claim = (PathBuf, String);
/// The source, the claim, and each task's role, first row and end.
type Tasks = (DataReader, Claim, Vec<(&'static str, usize, usize)>);

#[pymethods]
impl EmbedJob {
    #[new]
    fn new(arguments: &Bound<'_, PyDict>, task_rows: Count) -> PyResult<Self> {
        let given = Given::extract::<Embed>(arguments)?;
        let job = supervised_with_caller(arguments.py(), |caller| {
            let request: Embed = given.into_request(caller)?;
            Job::start(request.raw.to_reader()?, &request.out, &request.options, Some(task_rows.0))
        })?;
        Ok(Self(ProcessBound::new(Mutex::new(Some(job)))))
    }

    fn tasks(&self, py: Python<'_>) -> PyResult<Tasks> {
        supervised(py, || {
            self.with_job(|job| {
                let ranges = job.ranges()?.into_iter().map(|(role, rows)| (role.name(), rows.start, rows.end));
                let ClaimToken { folder, signature } = job.claim().clone();
                Ok((DataReader(job.source().clone()), (folder, signature), ranges.collect()))
            })
        })
    }

    fn check_encoder(&self, py: Python<'_>, encode: Py<PyAny>) -> PyResult<()> {
        supervised_with_caller(py, |caller| self.with_job(|job| job.check_encoder(&mut encoder(caller, encode).0)))
    }

    fn commit<'py>(&self, py: Python<'py>) -> PyResult<WithWarnings<'py>> {
        let commit = |job: &mut Job| {
            job.discard_damaged_parts()?;
            job.commit()
        };
        let (fields, warnings) = written(py, supervised(py, || self.with_job(commit))?)?;
        Ok((fields, Warnings(warnings)))
    }

    fn close(&self, py: Python<'_>) {
        if let Some(job) = self.0.get() {
            py.detach(|| drop(locked(job).take()));
        }
    }
}

/// Embeds one task's rows, unless they are saved already.
#[pyfunction]
pub(crate) fn embed_range(
    arguments: &Bound<'_, PyDict>,
    claim: Claim,
    task: (Role, usize, usize),
    encode: Py<PyAny>,
) -> PyResult<()> {
    let (Role(role), start, end) = task;
    let claim = ClaimToken { folder: claim.0, signature: claim.1 };
    let given = Given::extract::<Embed>(arguments)?;
    supervised_with_caller(arguments.py(), |caller| {
        let Embed { raw, options, .. } = given.into_request(caller)?;
        let source = match raw {
            Location::Opened(reader) => reader,
            named => named.to_reader()?,
        };
        mvr_data_exchange::embed_range(&source, &claim, &options, role, start..end, &mut encoder(caller, encode).0)
    })
}

/// Searches only `shards`; or merges the `partial` results of all shards, of which it takes one at a time.
#[pyfunction]
#[pyo3(signature = (arguments, shards=Vec::new(), partial=None))]
pub(crate) fn search_share<'py>(
    arguments: &Bound<'py, PyDict>,
    shards: Vec<String>,
    partial: Option<Batches>,
) -> PyResult<WithWarnings<'py>> {
    let given = Given::extract::<Search>(arguments)?;
    let found = supervised_with_caller(arguments.py(), |caller| {
        let scope = match partial {
            Some(partial) => Scope::Merge(Box::new(
                partial.pull(caller).map(|batch| mvr_data_search::Run::from_table(&batch?.into())),
            )),
            None => Scope::Shards(shards),
        };
        with_host(caller, |host| given.into_request::<Search>(caller)?.run_in(scope, host))
    })?;
    Ok((to_table(arguments.py(), found.run.to_table().or_raise()?)?, Warnings(found.warnings)))
}

/// Reads the file that lists the only objects of a search once, for tasks that would each read it again.
#[pyfunction]
pub(crate) fn read_ids<'py>(
    py: Python<'py>,
    reader: &DataReader,
    file: PathBuf,
    encoding: Option<String>,
    quoting: Option<String>,
    sheet: Option<String>,
    allow: AllowArg,
) -> PyResult<WithWarnings<'py>> {
    let reading = reading_of(encoding, quoting, sheet)?;
    let (ids, notices) = supervised(py, || Ids::File(file).read(&reader.0, &reading))?;
    reading.refuse_if_unused().or_raise()?;
    Ok((ids.into_pyobject(py)?, Warnings(allow.0.settle(notices).or_raise()?)))
}

/// Opens a path, or gives the reader of a package that is open.
#[pyfunction]
pub(crate) fn open_package(py: Python<'_>, package: Package) -> PyResult<DataReader> {
    supervised(py, || package.0.to_reader()).map(DataReader)
}

/// A reader's package as a `DatasetPackage`, which has lookups.
#[pyfunction]
pub(crate) fn as_dataset(reader: &DataReader) -> DatasetPackage {
    mvr_data::DatasetPackage::from(reader.0.clone()).into()
}

/// A table's shards, each with its size in bytes if that is known. It is an error if one is lost.
#[pyfunction]
pub(crate) fn shard_sizes(py: Python<'_>, reader: &DataReader, role: Role) -> PyResult<Vec<(String, Option<u64>)>> {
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

/// A shard of vectors with the columns of its tokens.
#[pyfunction]
pub(crate) fn read_shard_with_tokens<'py>(
    py: Python<'py>,
    reader: &DataReader,
    role: Role,
    shard: &str,
) -> PyResult<Bound<'py, PyAny>> {
    to_table(py, supervised(py, || reader.0.read_shard_with_tokens(role.0, shard))?)
}

/// A batch of a table's rows, with its vectors decoded.
#[pyfunction]
pub(crate) fn decode_batch<'py>(
    py: Python<'py>,
    reader: &DataReader,
    role: Role,
    batch: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let stored = import_batch(batch)?;
    to_batch(py, py.detach(|| reader.0.codec(role.0)?.decode_batch(stored)).or_raise()?)
}

/// A table's schema with the columns of its tokens. It warns if the tokens are stale.
#[pyfunction]
pub(crate) fn schema_with_tokens<'py>(py: Python<'py>, reader: &DataReader, role: Role) -> PyResult<Bound<'py, PyAny>> {
    warn(py, Vec::from_iter(supervised(py, || reader.0.token_warning())?))?;
    to_schema(py, reader.0.schema_with_tokens(role.0))
}

#[pyfunction]
pub(crate) fn discard_parts(py: Python<'_>, root: PathBuf, prefix: &str) -> PyResult<()> {
    supervised(py, || mvr_data::DatasetPackage::discard_parts(&root, prefix))
}

/// The path of a new package, as workers in other folders must know it.
#[pyfunction]
pub(crate) fn absolute_output(out: PathBuf) -> PyResult<PathBuf> {
    mvr_data::storage::absolute_output(&out).or_raise()
}
