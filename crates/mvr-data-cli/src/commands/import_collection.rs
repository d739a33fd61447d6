//! `mvrdata import collection`.

use std::path::PathBuf;

use mvr_data::Result;
use mvr_data_exchange::{Collection, FolderAs};
use mvr_data_exchange::{PdfPages, import_with_pages};

use crate::arguments::{ImportFlags, QrelsFlags};
use crate::outcome::Outcome;
use crate::python::{PythonLibraries, needs_python};

/// Make a Raw package from JSON, TSV, CSV, TREC, Parquet, Arrow or a folder of media
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata import collection msmarco --corpus collection.tsv \\
    --queries queries.tsv --qrels dev=qrels.dev.tsv --pack-payloads
  mvrdata import collection pages --corpus scans/
  mvrdata import collection reports --corpus pdfs/ --pdf-pages
  mvrdata import collection news --corpus disk4/ --queries topics.txt \\
    --qrels qrels.txt --topic-numbers --dry-run")]
pub(super) struct ImportCollection {
    /// The new package's folder, which must not exist yet
    out: PathBuf,
    /// The documents: files, which may be compressed, or a folder
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    corpus: Vec<PathBuf>,
    /// The queries, in the same forms
    #[arg(long, value_name = "PATH", num_args = 1..)]
    queries: Vec<PathBuf>,
    #[command(flatten)]
    judgments: QrelsFlags,
    /// The corpus's column of IDs: its name, or its number from 1 if there is no header
    #[arg(long, value_name = "C")]
    id_column: Option<String>,
    /// The corpus's column of text. Repeat it to join several
    #[arg(long, value_name = "C")]
    text_column: Vec<String>,
    /// The corpus's column of titles
    #[arg(long, value_name = "C")]
    title_column: Option<String>,
    /// A column of the corpus with paths of media, relative to the table's file. Repeat it for more
    #[arg(long, value_name = "C")]
    file_column: Vec<String>,
    /// The queries' column of IDs
    #[arg(long, value_name = "C", requires = "queries")]
    query_id_column: Option<String>,
    /// The queries' column of text. Repeat it to join several
    #[arg(long, value_name = "C", requires = "queries")]
    query_text_column: Vec<String>,
    /// A column of the queries with paths of media. Repeat it for more
    #[arg(long, value_name = "C", requires = "queries")]
    query_file_column: Vec<String>,
    /// How to read a folder: tables makes an object of each record, files of each file [default: detected]
    #[arg(long, value_name = "tables|files")]
    folder_as: Option<FolderAs>,
    /// Make each page of a PDF an object with a picture. Page 3 of report.pdf gets the ID report/3
    #[arg(long)]
    pdf_pages: bool,
    /// The dots per inch of those pictures [default: 150]
    #[arg(long, value_name = "N", requires = "pdf_pages")]
    dpi: Option<u32>,
    #[command(flatten)]
    import: ImportFlags,
}

impl ImportCollection {
    pub(super) fn run(self, python: PythonLibraries<'_>) -> Result<Outcome> {
        let pdf = if self.pdf_pages {
            let render = python.render_page.ok_or_else(|| needs_python("PDFs are drawn", "pdf"))?;
            Some(PdfPages::new(render, self.dpi)?)
        } else {
            None
        };
        let mut collection = Collection::default();
        collection.corpus.paths = self.corpus;
        collection.corpus.id_column = self.id_column;
        collection.corpus.text_columns = self.text_column;
        collection.corpus.title_column = self.title_column;
        collection.corpus.file_columns = self.file_column;
        collection.queries.paths = self.queries;
        collection.queries.id_column = self.query_id_column;
        collection.queries.text_columns = self.query_text_column;
        collection.queries.file_columns = self.query_file_column;
        collection.folder_as = self.folder_as;
        collection.qrels = self.judgments.files();
        Ok(import_with_pages(&self.out, &collection, &self.import.options(), pdf.as_ref())?.into())
    }
}
