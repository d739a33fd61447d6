//! The files of a collection, and what the user says about them.

use std::path::PathBuf;

use mvr_data::text::quoted;
use mvr_data::{Error, options};
use strum::EnumString;

use crate::qrels::QrelsFile;

fn corpus_option(field: &str) -> String {
    if field == "paths" { "corpus".into() } else { field.into() }
}

fn query_option(field: &str) -> String {
    if field == "paths" { "queries".into() } else { format!("query_{field}") }
}

options! {
    /// The files of one table of objects. Columns without a header are named `1`, `2`, ….
    #[derive(Debug, Clone)]
    pub struct ObjectFiles {
        /// JSON, TSV, CSV, TREC, Parquet or Arrow files, which may be compressed, or a folder. Numbered files go in
        /// numeric order.
        #[option(value_name = "PATH", separator = ' ')]
        pub paths: Vec<PathBuf>,
        /// The column of IDs: its name, or its number from 1 if there is no header.
        #[option(value_name = "C")]
        pub id_column: Option<String>,
        /// The column of text. Several are joined by a space.
        #[option(name = "text_column", value_name = "C")]
        pub text_columns: Vec<String>,
        /// The column of titles.
        #[option(value_name = "C")]
        pub title_column: Option<String>,
        /// A column with paths of media, relative to the table's file. Each file becomes a component.
        #[option(name = "file_column", value_name = "C")]
        pub file_columns: Vec<String>,
    }
}

options! {
    /// The files of a collection.
    #[derive(Debug, Clone)]
    pub struct Collection {
        /// The objects that are searched.
        #[option(rename = corpus_option, heading = "Corpus")]
        pub corpus: ObjectFiles,
        /// The queries.
        #[option(rename = query_option, heading = "Queries")]
        pub queries: ObjectFiles,
        /// Judgments as TREC, TSV, CSV, JSON or Parquet, or a folder of them, for each split. By default the split is
        /// what the file's name says, or test.
        #[option(value_name = "[SPLIT=]FILE")]
        pub qrels: Vec<QrelsFile>,
        /// How to read a folder: tables makes an object of each record, and files of each file. By default the folder's
        /// files decide.
        #[option(value_name = "tables|files")]
        pub folder_as: Option<FolderAs>,
    }
}

/// How a folder of objects is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_reading)]
#[non_exhaustive]
pub enum FolderAs {
    /// Each file is a table, and each of its records an object.
    Tables,
    /// Each file is a component of the object whose ID is its path without the extension.
    Files,
}

fn unknown_reading(name: &str) -> Error {
    Error::invalid(format!("unknown way to read a folder {}; use tables or files", quoted(name)))
}

mvr_data::named_arguments!(FolderAs);
