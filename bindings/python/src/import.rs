//! The imports. `_imports.py` gives them their public signatures.
//!
//! Each struct here is read, by attribute name, from the named tuple of the same name in `_arguments.py`.

use std::path::PathBuf;

use mvr_data_exchange as exchange;
use pyo3::prelude::*;

use crate::exchange::Report;
use crate::source::Package;
use crate::supervise::supervised;
use crate::values::{Dtype, WriterArgs};

/// The options that all imports share.
#[derive(FromPyObject)]
pub(crate) struct ImportArgs {
    data_name: Option<String>,
    manifest: Option<PathBuf>,
    strict: bool,
    writer: WriterArgs,
}

impl ImportArgs {
    fn options(self) -> exchange::ImportOptions {
        let mut options = exchange::ImportOptions::default();
        options.data_name = self.data_name;
        options.manifest = self.manifest;
        options.strict = self.strict;
        options.writer = self.writer.0;
        options
    }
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
}

impl From<ObjectFiles> for exchange::ObjectFiles {
    fn from(given: ObjectFiles) -> Self {
        let mut files = Self::default();
        files.paths = given.paths;
        files.id_column = given.id_column;
        files.text_columns = given.text_columns;
        files
    }
}

#[derive(FromPyObject)]
pub(crate) struct Collection {
    corpus: ObjectFiles,
    queries: ObjectFiles,
    qrels: Vec<QrelsFile>,
}

impl From<Collection> for exchange::Collection {
    fn from(given: Collection) -> Self {
        let mut collection = Self::default();
        collection.corpus = given.corpus.into();
        collection.queries = given.queries.into();
        collection.qrels = given.qrels.into_iter().map(Into::into).collect();
        collection
    }
}

#[derive(FromPyObject)]
struct VectorFiles {
    paths: Vec<PathBuf>,
    lengths: Vec<PathBuf>,
    masks: Vec<PathBuf>,
    ids: Option<PathBuf>,
}

impl From<VectorFiles> for exchange::VectorFiles {
    fn from(given: VectorFiles) -> Self {
        let mut files = Self::default();
        files.paths = given.paths;
        files.lengths = given.lengths;
        files.masks = given.masks;
        files.ids = given.ids;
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

impl From<VectorSet> for exchange::VectorSet {
    fn from(given: VectorSet) -> Self {
        let mut set = Self::default();
        set.base = given.base.into();
        set.query = given.query.into();
        set.qrels = given.qrels.into_iter().map(Into::into).collect();
        match given.judgments_from {
            Some(Package::Path(path)) => set.judgments_from = Some(path),
            Some(Package::Opened(reader)) => set.judgments_from_opened = Some(reader),
            None => {}
        }
        set.dtype = given.dtype.map(|dtype| dtype.0);
        set.scoring_scheme = given.scoring_scheme;
        set.drop_zero_vectors = given.drop_zero_vectors;
        set.uint16_as_float16 = given.uint16_as_float16;
        set
    }
}

#[pyfunction]
pub(crate) fn import_beir(py: Python<'_>, folder: PathBuf, out: PathBuf, args: ImportArgs) -> PyResult<Report> {
    supervised(py, || exchange::import_beir(folder, out, &args.options())).map(Report::from)
}

#[pyfunction]
pub(crate) fn import_collection(
    py: Python<'_>,
    out: PathBuf,
    collection: Collection,
    args: ImportArgs,
) -> PyResult<Report> {
    supervised(py, || exchange::import_collection(out, &collection.into(), &args.options())).map(Report::from)
}

#[pyfunction]
pub(crate) fn import_vectors(py: Python<'_>, out: PathBuf, vectors: VectorSet, args: ImportArgs) -> PyResult<Report> {
    supervised(py, || exchange::import_vectors(out, &vectors.into(), &args.options())).map(Report::from)
}
