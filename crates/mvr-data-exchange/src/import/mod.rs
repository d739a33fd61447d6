//! From users' files to a package.

mod beir;
mod checks;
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

pub use beir::import_beir;
pub use collection::{
    Collection, FolderAs, ObjectFiles, Page, PdfPages, RenderPage, import_collection, import_with_pages,
};
pub use hub::{HubOptions, import_hub};
pub use ir_datasets::{DumpDataset, Dumped, import_ir_datasets};
pub(crate) use judgments::JudgmentSink;
pub use options::ImportOptions;
pub(crate) use options::name_of;
pub use report::{ImportReport, Imported};
pub use vectors::{VectorFiles, VectorSet, import_vectors};
