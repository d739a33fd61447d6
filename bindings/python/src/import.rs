//! The imports. `_imports.py` gives them their public signatures.
//!
//! Each struct here is read, by attribute name, from the named tuple of the same name in `_arguments.py`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mvr_data::PackageSource;
use mvr_data_exchange as exchange;
use mvr_data_exchange::{Dumped, PdfPages};
use pyo3::prelude::*;

use crate::call::call_python;
use crate::errors::OrRaise;
use crate::exchange::Report;
use crate::pdf::PageRenderer;
use crate::source::Package;
use crate::supervise::{supervised, supervised_with_caller};
use crate::values::{Count, Dtype, WriterArgs, extract_fields};

/// The options that all imports share.
#[derive(FromPyObject)]
pub(crate) struct ImportArgs {
    dry_run: bool,
    qrels: QrelsArgs,
    topic_numbers: bool,
    quoting: Option<String>,
    data_name: Option<String>,
    data_version: Option<String>,
    description: Option<String>,
    license: Option<String>,
    source: Option<String>,
    manifest: Option<PathBuf>,
    strict: bool,
    writer: WriterArgs,
}

impl ImportArgs {
    fn options(self) -> mvr_data::Result<exchange::ImportOptions> {
        let mut options = exchange::ImportOptions::default();
        options.dry_run = self.dry_run;
        options.topic_numbers = self.topic_numbers;
        options.quoting = self.quoting.as_deref().map(str::parse).transpose()?;
        options.data_name = self.data_name;
        options.data_version = self.data_version;
        options.description = self.description;
        options.license = self.license;
        options.source = self.source;
        options.qrels = self.qrels.into();
        options.manifest = self.manifest;
        options.strict = self.strict;
        options.writer = self.writer.0;
        Ok(options)
    }
}

/// How files of judgments are read.
#[derive(FromPyObject)]
pub(crate) struct QrelsArgs {
    columns: Option<String>,
    labels: BTreeMap<String, i16>,
}

impl From<QrelsArgs> for exchange::QrelsOptions {
    fn from(given: QrelsArgs) -> Self {
        let mut options = Self::default();
        options.columns = given.columns;
        options.labels = given.labels;
        options
    }
}

/// Reads `WORD=N,…`, as the command takes it.
#[pyfunction]
pub(crate) fn parse_labels(text: &str) -> PyResult<BTreeMap<String, i16>> {
    exchange::parse_labels(text).or_raise()
}

/// A file of judgments. Without a split, `path` is `[SPLIT=]FILE`, as the command takes it.
#[derive(FromPyObject)]
struct QrelsFile {
    split: Option<String>,
    path: PathBuf,
}

impl From<QrelsFile> for exchange::QrelsFile {
    fn from(file: QrelsFile) -> Self {
        if file.split.is_some() { Self { split: file.split, path: file.path } } else { Self::parse(file.path) }
    }
}

#[derive(FromPyObject)]
struct ObjectFiles {
    paths: Vec<PathBuf>,
    id_column: Option<String>,
    text_columns: Vec<String>,
    title_column: Option<String>,
    file_columns: Vec<String>,
}

impl From<ObjectFiles> for exchange::ObjectFiles {
    fn from(given: ObjectFiles) -> Self {
        let mut files = Self::default();
        files.paths = given.paths;
        files.id_column = given.id_column;
        files.text_columns = given.text_columns;
        files.title_column = given.title_column;
        files.file_columns = given.file_columns;
        files
    }
}

#[derive(FromPyObject)]
pub(crate) struct Collection {
    corpus: ObjectFiles,
    queries: ObjectFiles,
    folder_as: Option<String>,
    qrels: Vec<QrelsFile>,
}

impl TryFrom<Collection> for exchange::Collection {
    type Error = mvr_data::Error;

    fn try_from(given: Collection) -> mvr_data::Result<Self> {
        let mut collection = Self::default();
        collection.corpus = given.corpus.into();
        collection.queries = given.queries.into();
        collection.qrels = given.qrels.into_iter().map(Into::into).collect();
        collection.folder_as = given.folder_as.as_deref().map(str::parse).transpose()?;
        Ok(collection)
    }
}

#[derive(FromPyObject)]
struct VectorFiles {
    paths: Vec<PathBuf>,
    lengths: Vec<PathBuf>,
    offsets: Vec<PathBuf>,
    masks: Vec<PathBuf>,
    ids: Option<PathBuf>,
    token_ids: Vec<PathBuf>,
    tokens: Vec<PathBuf>,
}

impl From<VectorFiles> for exchange::VectorFiles {
    fn from(given: VectorFiles) -> Self {
        let mut files = Self::default();
        files.paths = given.paths;
        files.lengths = given.lengths;
        files.offsets = given.offsets;
        files.masks = given.masks;
        files.ids = given.ids;
        files.token_ids = given.token_ids;
        files.tokens = given.tokens;
        files
    }
}

#[derive(FromPyObject)]
pub(crate) struct VectorSet {
    base: VectorFiles,
    query: VectorFiles,
    qrels: Vec<QrelsFile>,
    judgments_from: Option<Package>,
    dtype: Option<Dtype>,
    scoring_scheme: Option<String>,
    drop_zero_vectors: bool,
    uint16_as_float16: bool,
}

impl TryFrom<VectorSet> for exchange::VectorSet {
    type Error = mvr_data::Error;

    fn try_from(given: VectorSet) -> mvr_data::Result<Self> {
        let mut set = Self::default();
        set.base = given.base.into();
        set.query = given.query.into();
        set.qrels = given.qrels.into_iter().map(Into::into).collect();
        set.judgments_from = given.judgments_from.map(|package| package.to_reader()).transpose()?;
        set.dtype = given.dtype.map(|dtype| dtype.0);
        set.scoring_scheme = given.scoring_scheme;
        set.drop_zero_vectors = given.drop_zero_vectors;
        set.uint16_as_float16 = given.uint16_as_float16;
        Ok(set)
    }
}

#[pyfunction]
pub(crate) fn import_beir(
    py: Python<'_>,
    folder: PathBuf,
    out: PathBuf,
    #[pyo3(from_py_with = extract_fields)] args: ImportArgs,
) -> PyResult<Report> {
    supervised(py, || exchange::import_beir(folder, out, &args.options()?)).map(Report::from)
}

#[pyfunction]
pub(crate) fn import_collection(
    py: Python<'_>,
    out: PathBuf,
    collection: Collection,
    pdf_pages: bool,
    dpi: Option<Count>,
    #[pyo3(from_py_with = extract_fields)] args: ImportArgs,
) -> PyResult<Report> {
    let renderer = Arc::new(PageRenderer::new(py)?);
    let dpi = dpi.map(|dpi| u32::try_from(dpi.0).unwrap_or(u32::MAX));
    let report = supervised_with_caller(py, |caller| {
        let render = |path: &Path, index, dpi| {
            let renderer = renderer.clone();
            let path = path.to_owned();
            caller.run(move |py| renderer.render(py, &path, index, dpi))?
        };
        let pdf = if pdf_pages { Some(PdfPages::new(&render, dpi)?) } else { None };
        exchange::import_with_pages(&out, &collection.try_into()?, &args.options()?, pdf.as_ref())
    })?;
    Ok(report.into())
}

#[pyfunction]
pub(crate) fn import_vectors(
    py: Python<'_>,
    out: PathBuf,
    vectors: VectorSet,
    #[pyo3(from_py_with = extract_fields)] args: ImportArgs,
) -> PyResult<Report> {
    supervised(py, || exchange::import_vectors(out, &vectors.try_into()?, &args.options()?)).map(Report::from)
}

#[pyfunction]
pub(crate) fn import_hub(
    py: Python<'_>,
    repo: &str,
    out: PathBuf,
    subset: Option<String>,
    revision: Option<String>,
    #[pyo3(from_py_with = extract_fields)] args: ImportArgs,
) -> PyResult<Report> {
    let mut hub_options = mvr_data_exchange::HubOptions::default();
    hub_options.subset = subset;
    hub_options.revision = revision;
    supervised(py, || mvr_data_exchange::import_hub(repo, out, &hub_options, &args.options()?)).map(Report::from)
}

/// Has `ir_datasets` write a dataset's records into `folder`.
pub(crate) fn dump_dataset(py: Python<'_>, id: &str, folder: &Path, most: Option<usize>) -> PyResult<Dumped> {
    let (left_out, judged_datasets) = call_python(py, "_ir_datasets", "dump", (id, folder, most))?.extract()?;
    Ok(Dumped { left_out, judged_datasets })
}

#[pyfunction]
pub(crate) fn import_ir_datasets(
    py: Python<'_>,
    id: &str,
    out: PathBuf,
    #[pyo3(from_py_with = extract_fields)] args: ImportArgs,
) -> PyResult<Report> {
    let report = supervised_with_caller(py, |caller| {
        exchange::import_ir_datasets(id, &out, &args.options()?, &|id, folder, most| {
            let id = id.to_owned();
            let folder = folder.to_owned();
            caller.run(move |py| dump_dataset(py, &id, &folder, most))
        })
    })?;
    Ok(report.into())
}
