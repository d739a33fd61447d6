//! Corpora, queries and judgments in any of the usual layouts.

use std::path::{Path, PathBuf};

use mvr_data::internal::progress;
use mvr_data::{DatasetPackage, Error, Manifest, PackageKind, Result, TableRole};

use super::columns::Columns;
use super::objects::{ObjectSink, with_sink};
use super::{ImportOptions, JudgmentSink, folder, table};
use crate::source::paths::{are_shards, files_in, in_order};
use crate::{QrelsFile, Report};

/// Past this many files, copying and verifying a package is slow.
const MANY_LOOSE_FILES: u64 = 100_000;

/// The files of one table of objects.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ObjectFiles {
    /// JSON Lines, TSV, CSV, TREC, Parquet or Arrow files, or folders. Numbered files go in numeric order.
    pub paths: Vec<PathBuf>,
    /// The column of IDs, if its name is unusual. Columns without a header are named `1`, `2`, ….
    pub id_column: Option<String>,
    /// The columns of text, if their names are unusual. Several are joined by one space.
    pub text_columns: Vec<String>,
}

/// The files of a collection.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Collection {
    /// The objects that are searched.
    pub corpus: ObjectFiles,
    /// The queries.
    pub queries: ObjectFiles,
    /// The judgments.
    pub qrels: Vec<QrelsFile>,
}

/// Imports a collection as a Raw package.
pub fn import_collection(out: impl AsRef<Path>, collection: &Collection, options: &ImportOptions) -> Result<Report> {
    import(out.as_ref(), collection, options, false, Vec::new())
}

/// In BEIR's layout the names `_id` and `text` are meant, and every record has an ID.
pub(super) fn import(
    out: &Path,
    collection: &Collection,
    options: &ImportOptions,
    is_beir: bool,
    mut warnings: Vec<String>,
) -> Result<Report> {
    if collection.corpus.paths.is_empty() {
        return Err(Error::invalid("no corpus file is given"));
    }
    let inputs = collection.corpus.paths.iter().chain(&collection.queries.paths);
    require_present(inputs.chain(collection.qrels.iter().map(|file| &file.path)))?;
    let manifest =
        options.given_manifest(PackageKind::Raw)?.map_or_else(|| Manifest::raw(&options.data_name(out)), Ok)?;
    let package = DatasetPackage::create(out, manifest, options.writer.with_validate(true))?;
    for (role, files) in TableRole::OBJECTS.into_iter().zip([&collection.corpus, &collection.queries]) {
        progress::begin("importing", "objects", None);
        let mut columns = Columns::new(role, files, is_beir);
        let count = with_sink(&package, role, &mut warnings, |sink, warnings| {
            in_order(&files.paths).iter().try_for_each(|path| read(path, &mut columns, sink, warnings))
        })?;
        warnings.extend(columns.warning());
        match files.paths.first().filter(|_| count == 0) {
            Some(path) if role == TableRole::base() => return Err(Error::invalid("holds no object").in_file(path)),
            Some(path) => warnings.push(format!("{} holds no query", path.display())),
            None => {}
        }
    }
    let mut judgments = JudgmentSink::new(&package, options.strict);
    collection.qrels.iter().try_for_each(|file| judgments.add_file(file, &mut warnings))?;
    judgments.finish(&mut warnings)?;
    let loose = package.loose_payloads()?;
    if loose > MANY_LOOSE_FILES {
        warnings.push(format!("the payloads are {loose} files; --pack-payloads keeps them in a few"));
    }
    Report::publish(&package, out, &warnings)
}

/// So that a mistyped last argument shows before hours of work.
pub(super) fn require_present<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    use mvr_data::internal::errors::InFile;
    paths.into_iter().try_for_each(|path| path.metadata().map(drop).in_file(path))
}

fn read(path: &Path, columns: &mut Columns<'_>, sink: &mut ObjectSink, warnings: &mut Vec<String>) -> Result<()> {
    if !path.is_dir() {
        return table::read(path, columns, sink, warnings);
    }
    let files = files_in(path, warnings)?;
    if are_shards(&files) {
        return files.iter().try_for_each(|(_, shard)| table::read(shard, columns, sink, warnings));
    }
    folder::read(&files, sink, warnings)
}
