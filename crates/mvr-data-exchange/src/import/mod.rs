//! From users' files to a package.

mod beir;
mod collection;
#[cfg(test)]
pub(crate) mod fixtures;
mod ir_datasets;
mod judgments;
mod options;
mod topics;
mod vectors;

use std::path::{Path, PathBuf};

pub use beir::import_beir;
pub use collection::{
    Collection, FolderAs, ObjectFiles, Page, PdfPages, RenderPage, import_collection, import_collection_with,
};
pub use ir_datasets::{DumpDataset, import_ir_datasets};
pub(crate) use judgments::JudgmentSink;
use mvr_data::internal::errors::InFile;
use mvr_data::internal::text::quoted;
use mvr_data::{Error, Result, RuleCode, TableRole};
pub use options::ImportOptions;
pub(crate) use options::name_of;
pub use vectors::{VectorFiles, VectorSet, import_vectors};

use crate::notes::Notes;
use crate::report::Tally;

/// So that a mistyped last argument shows before hours of work.
fn require_present<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    paths.into_iter().try_for_each(|path| path.metadata().map(drop).in_file(path))
}

fn repeated_id(id: &str, first_place: &str) -> Error {
    Error::refused(RuleCode::IdDuplicate, format!("the ID {} is already in {first_place}", quoted(id)))
}

fn warn_of_numbered_ids(role: TableRole, advice: &str, notes: &Notes) {
    notes.warn(format!("{role} has no IDs, so its objects are numbered from 0; {advice}"));
}

fn warn_of_padded_ids(role: TableRole, padded: &Tally, notes: &Notes) {
    if let Some(ids) = padded.describe("ID") {
        notes.warn(format!("{role} has white space around {ids}, and it is part of the ID"));
    }
}

fn warn_of_mixed_splits<'a>(role: TableRole, files: impl Iterator<Item = &'a Path>, notes: &Notes) {
    let files: Vec<_> = files.collect();
    let advice = "name only the files of one split if that is not meant";
    crate::source::paths::warn_of_mixed_splits(&files, role.name(), advice, notes);
}
