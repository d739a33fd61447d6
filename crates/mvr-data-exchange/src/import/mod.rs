//! From users' files to a package.

mod beir;
mod beir_files;
mod checks;
mod collection;
mod fit;
#[cfg(test)]
mod fit_tests;
#[cfg(test)]
pub(crate) mod fixtures;
mod hub;
mod hub_splits;
mod ir_datasets;
mod judgments;
mod options;
mod report;
mod topics;
mod vectors;

pub use beir::import_beir;
pub use collection::{Collection, FolderAs, ObjectFiles, Page, RenderPage, import_collection};
pub(crate) use collection::{PdfPages, import_with_pages};
pub use hub::{HubOptions, import_hub};
pub(crate) use ir_datasets::import_ir_datasets;
pub use ir_datasets::{DumpDataset, Dumped, TextFields};
pub(crate) use judgments::JudgmentSink;
pub use options::ImportOptions;
pub use report::{ImportReport, Imported};
pub use vectors::{FileOrder, VectorFiles, VectorSet, import_vectors};
