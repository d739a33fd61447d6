//! From users' files to a package.

mod beir;
mod collection;
#[cfg(test)]
pub(crate) mod fixtures;
mod hub;
mod ir_datasets;
mod judgments;
mod options;
mod report;
mod topics;
mod vectors;

use std::path::{Path, PathBuf};

pub use beir::import_beir;
pub use collection::{
    Collection, FolderAs, ObjectFiles, Page, PdfPages, RenderPage, import_collection, import_with_pages,
};
pub use hub::{HubOptions, import_hub};
pub use ir_datasets::{DumpDataset, Dumped, import_ir_datasets};
pub(crate) use judgments::JudgmentSink;
use mvr_data::error::InFile;
use mvr_data::text::quoted;
use mvr_data::{Doubt, Error, Note, Notice, Result, RuleCode, TableRole};
pub use options::ImportOptions;
pub(crate) use options::name_of;
pub use report::{ImportReport, Imported};
pub use vectors::{VectorFiles, VectorSet, import_vectors};

use mvr_data_files::Tally;
use mvr_data_files::paths::several_splits;

/// So that a mistyped last argument shows before hours of work.
fn require_present<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    paths.into_iter().try_for_each(|path| path.metadata().map(drop).in_file(path))
}

fn repeated_id(id: &str, first_place: &str) -> Error {
    Error::refused(RuleCode::IdDuplicate, format!("the ID {} is already in {first_place}", quoted(id)))
}

/// Judgments may name rows by their numbers, but if they hold other numeric IDs, they fall on the wrong objects.
fn report_numbered_ids(role: TableRole, cure: &str, has_judgments: bool) -> Notice {
    let evidence = format!("{role} has no IDs, so its objects are numbered from 0");
    if has_judgments {
        Notice::new(
            Doubt::IdsMissing,
            format!("{evidence}, and the judgments would be matched to those numbers; {cure}"),
        )
    } else {
        Notice::new(Note::IdsNumbered, format!("{evidence}; {cure}"))
    }
}

fn doubt_padded_ids(role: TableRole, padded: &Tally) -> Option<Notice> {
    let evidence = format!("{role} has white space around {}, which would be part of the ID", padded.describe("ID")?);
    Some(Notice::new(Doubt::IdsMisspelled, format!("{evidence}; remove it from the file")))
}

/// The queries of all splits belong in one table. A folder's corpora of several splits may not.
fn report_mixed_splits<'a>(
    role: TableRole,
    files: impl Iterator<Item = &'a Path>,
    is_from_folder: bool,
) -> Option<Notice> {
    let splits = several_splits(&Vec::from_iter(files))?;
    let message = format!("files named for the splits {splits} all go into {role}");
    Some(if is_from_folder && role == TableRole::base() {
        Notice::new(Doubt::SplitsMixed, format!("{message}; in place of the folder, name the files that are meant"))
    } else {
        Notice::new(Note::SplitsJoined, message)
    })
}
