//! Corpora, queries and judgments in any of the usual layouts.
//!
//! Each path is a table or a folder (`folder`). A table's form is told by `layout`, its columns by `plan`, and `rows`
//! makes an object of each row. Objects go to a sink: the `writer`, or in a dry run the preview.

mod folder;
mod layout;
mod media;
mod options;
mod pdf;
mod plan;
mod rows;
mod sink;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;

pub use folder::FolderAs;
use folder::FolderContent;
use mvr_data::error::InFile;
use mvr_data::{DatasetPackage, Doubt, Error, Manifest, Note, Notice, PackageKind, Provenance, Result, TableRole};
use mvr_data::{progress, spelling};
pub use options::{Collection, ObjectFiles};
pub use pdf::{Page, PdfPages, RenderPage};
use rows::ObjectRows;
use sink::{ObjectSink, Objects, PreviewSink};

use super::judgments::JudgmentSources;
use super::topics::TopicNumbers;
use super::{ImportOptions, report_mixed_splits, require_present};
use crate::import::report::{ImportReport, finish_import};
use crate::qrels::QrelsInput;
use mvr_data_files::Input;
use mvr_data_files::Notes;
use mvr_data_files::Tally;
use mvr_data_files::paths::{in_order, is_named_for_queries};
use mvr_data_files::quoting::GivenQuoting;

/// Past this many files, copying and verifying a package is slow.
const MANY_LOOSE_FILES: u64 = 100_000;

/// Where one table's objects come from, and what the user said about them.
pub(super) struct ObjectSource<'a> {
    pub(super) role: TableRole,
    pub(super) inputs: Vec<Input>,
    pub(super) files: &'a ObjectFiles,
    pub(super) folder_as: Option<FolderAs>,
    pub(super) pdf: Option<&'a PdfPages<'a>>,
    pub(super) quoting: &'a GivenQuoting,
    /// Whether the import has judgments, which name the objects by their IDs.
    pub(super) has_judgments: bool,
    /// In BEIR's layout the names `_id` and `text` are meant, and every record has an ID.
    pub(super) is_beir: bool,
}

/// Imports a collection as a Raw package.
pub fn import_collection(
    out: impl AsRef<Path>,
    collection: &Collection,
    options: &ImportOptions,
) -> Result<ImportReport> {
    import_with_pages(out.as_ref(), collection, options, None)
}

/// [`import_collection`], which with `pdf` makes an object of each page of a PDF.
pub fn import_with_pages(
    out: &Path,
    collection: &Collection,
    options: &ImportOptions,
    pdf: Option<&PdfPages<'_>>,
) -> Result<ImportReport> {
    let Collection { corpus, queries, qrels, folder_as } = collection;
    if corpus.paths.is_empty() {
        return Err(Error::invalid("no corpus file is given"));
    }
    require_present(corpus.paths.iter().chain(&queries.paths).chain(qrels.iter().map(|file| &file.path)))?;
    let notes = options.notes();
    let quoting = GivenQuoting::new(options.quoting);
    if folder_as.is_some() && !corpus.paths.iter().chain(&queries.paths).any(|path| path.is_dir()) {
        return Err(Error::unused_option("folder-as", "neither the corpus nor the queries are a folder"));
    }
    let mut qrels_inputs = Vec::new();
    for file in qrels {
        qrels_inputs.extend(file.inputs(&notes)?);
    }
    let tables = [(TableRole::base(), corpus), (TableRole::query(), queries)].map(|(role, files)| ObjectSource {
        role,
        inputs: in_order(&files.paths).into_iter().map(Input::file).collect(),
        files,
        folder_as: *folder_as,
        pdf,
        quoting: &quoting,
        has_judgments: !qrels.is_empty(),
        is_beir: false,
    });
    import(out, &tables, qrels_inputs, options, &notes)
}

pub(super) fn import(
    out: &Path,
    tables: &[ObjectSource<'_>; 2],
    qrels: Vec<QrelsInput>,
    options: &ImportOptions,
    notes: &Notes,
) -> Result<ImportReport> {
    let manifest = match options.given_manifest(PackageKind::Raw)? {
        Some(manifest) => manifest,
        None => options.described(Manifest::raw(&options.data_name(out))?, Provenance::default())?,
    };
    let judgments = JudgmentSources::new(None, qrels, options, notes)?;
    let topics = TopicNumbers::new(options.topic_numbers);
    if options.dry_run {
        for table in tables {
            table.read(&mut PreviewSink::new(notes), &topics, notes)?;
        }
        judgments.import(None, &topics)?;
        return finish_import(None, out, notes);
    }

    let package = DatasetPackage::create(out, manifest, options.writer.with_validate(true))?;
    for table in tables {
        progress::begin("importing", "objects", None);
        writer::write_objects(&package, table.role, |sink| table.read(sink, &topics, notes))?;
    }
    judgments.import(Some(&package), &topics)?;
    let loose_files = package.loose_payloads()?;
    if loose_files > MANY_LOOSE_FILES {
        let option = spelling::switch("pack-payloads");
        notes.add(Note::SlowPath, format!("the payloads are {loose_files} files; {option} keeps them in a few"));
    }
    finish_import(Some(&package), out, notes)
}

impl ObjectSource<'_> {
    /// The option that names the column of `what`, such as `id`, for this table.
    fn option_name(&self, what: &str) -> String {
        let prefix = if self.role == TableRole::query() { "query-" } else { "" };
        format!("{prefix}{what}-column")
    }

    /// That option as the user would write it.
    fn option(&self, what: &str) -> String {
        let option = spelling::option(&self.option_name(what));
        if self.is_beir { format!("{} and {option}", spelling::command("import collection")) } else { option }
    }

    /// The columns that the user named, each with what it is for.
    fn named_columns(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let ids = self.files.id_column.iter().map(|name| ("id", name));
        let texts = self.files.text_columns.iter().map(|name| ("text", name));
        let titles = self.files.title_column.iter().map(|name| ("title", name));
        let files = self.files.file_columns.iter().map(|name| ("file", name));
        ids.chain(texts).chain(titles).chain(files)
    }

    fn read(&self, sink: &mut dyn ObjectSink, topics: &TopicNumbers, notes: &Notes) -> Result<()> {
        let mut objects = Objects::new(self.role, sink, topics, notes);
        let mut rows = ObjectRows::new(self, notes);
        let mut tables = Vec::new();
        for input in &self.inputs {
            if pdf::is_pdf(&input.path) && !input.is_folder() {
                let pdf = self.pdf.ok_or_else(|| Error::invalid(format!("is no table; {}", pdf::hint())));
                let id = input.path.file_stem().unwrap_or_default().to_string_lossy();
                notes.show_file(&input.path, self.role, "a PDF");
                pdf.in_file(&input.path)?.read(&input.path, &id, &mut objects, notes)?;
                continue;
            }
            let content = if input.is_folder() {
                FolderContent::of(&input.path, self, notes)?
            } else {
                FolderContent::Tables(vec![input.clone()])
            };
            match content {
                FolderContent::Tables(inputs) => {
                    for table in &inputs {
                        // Among several named files, an empty one may be a failed download. A folder may have empty shards.
                        if !rows.read(table, &mut objects)? && self.inputs.len() > 1 && !input.is_folder() {
                            notes.add_in(
                                &table.path,
                                Doubt::TableEmpty,
                                "holds no row; name the right file, or leave it out",
                            );
                        }
                    }
                    tables.extend(inputs);
                }
                FolderContent::Files(files) => media::read_files(&input.path, &files, self.pdf, &mut objects, notes)?,
            }
        }
        if tables.is_empty()
            && let Some((what, _)) = self.named_columns().next()
        {
            let reason =
                if self.inputs.is_empty() { "no file is given" } else { "each file is an object, with no columns" };
            return Err(Error::unused_option(&self.option_name(what), reason));
        }
        let is_from_folder = self.inputs.iter().any(Input::is_folder);
        notes.extend(report_mixed_splits(self.role, tables.iter().map(|table| table.path.as_path()), is_from_folder));
        if self.role == TableRole::base() {
            notes.extend(doubt_queries_in_corpus(&tables));
        } else {
            // The queries are read last.
            self.pdf.map_or(Ok(()), PdfPages::refuse_if_unused)?;
            self.quoting.refuse_if_unused()?;
        }
        rows.finish()?;
        match self.inputs.first().filter(|_| objects.finish() == 0) {
            Some(input) if self.role == TableRole::base() => {
                Err(Error::invalid("holds no object").in_file(&input.path))
            }
            Some(input) => {
                notes.add_in(&input.path, Doubt::TableEmpty, "holds no query; name the right file, or leave it out");
                Ok(())
            }
            None => Ok(()),
        }
    }
}

fn doubt_queries_in_corpus(tables: &[Input]) -> Option<Notice> {
    let mut strays = Tally::default();
    for table in tables.iter().filter(|table| is_named_for_queries(&table.path)) {
        strays.add(&table.path.to_string_lossy());
    }
    // A corpus may consist of questions.
    let files = strays.describe("file").filter(|_| strays.count < tables.len())?;
    let [corpus, queries] = ["corpus", "queries"].map(spelling::option);
    let message = format!(
        "{files} would go into base too; name the corpus's own files with {corpus}, and queries with {queries}"
    );
    Some(Notice::new(Doubt::FilesStray, message))
}
