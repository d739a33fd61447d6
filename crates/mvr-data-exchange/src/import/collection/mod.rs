//! Corpora, queries and judgments in any of the usual layouts.
//!
//! Each path is a table or a folder (`folder`). `layout` tells a table's format, `columns` what each column holds, and
//! `rows` makes an object of each row. Objects go to a sink: the `writer`, or in a dry run the preview.

mod columns;
mod folder;
mod job;
mod layout;
mod media;
mod options;
mod pdf;
mod read;
mod rows;
mod sink;
mod source;
#[cfg(test)]
mod tests;
mod writer;

pub(super) use job::import;
pub use job::{import_collection, import_with_pages};
pub use options::{Collection, FolderAs, ObjectFiles};
pub use pdf::{Page, PdfPages, RenderPage};
pub(super) use source::ObjectSource;
