//! Gets data into and out of MVR-Data packages, derives one package from another, and makes archives.
//!
//! Each function is one `mvrdata` command. It publishes its output whole or not at all, and gives a [`Report`].
//!
//! ```
//! use mvr_data::TableRole;
//! use mvr_data_exchange::{Collection, ImportOptions, import_collection};
//!
//! let folder = tempfile::tempdir()?;
//! let passages = folder.path().join("collection.tsv");
//! std::fs::write(&passages, "1\tTides follow the moon.\n2\tBread needs time.\n")?;
//!
//! let mut collection = Collection::default();
//! collection.corpus.paths = vec![passages];
//! let report = import_collection(folder.path().join("notes"), &collection, &ImportOptions::default())?;
//! assert_eq!(report.rows[&TableRole::base()], 2);
//! # Ok::<(), mvr_data::Error>(())
//! ```

mod archive;
mod comparison;
mod derive;
mod evaluation;
mod export;
#[cfg(test)]
mod fixtures;
mod import;
mod index;
mod notes;
mod output;
mod qrels;
mod report;
mod runs;
mod search;
mod source;

pub use archive::{PackOptions, pack, unpack};
pub use derive::{
    ConvertOptions, EmbedOptions, Encoded, MergeOptions, Quantization, TransformOptions, convert, embed, merge,
    transform,
};
pub use export::{ExportFormat, ExportOptions, export};
pub use import::{
    Collection, FolderAs, ImportOptions, ObjectFiles, VectorFiles, VectorSet, import_beir, import_collection,
    import_vectors,
};
pub use index::index;
pub use qrels::{QrelsFile, QrelsOptions, read_qrels};
pub use report::Report;
pub use runs::{IndexHits, IndexResults, RunOptions, RunWriter, make_run, read_run, write_run};
pub use source::quoting::Quoting;

/// What the front ends share. Anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::comparison::{CompareJob, names_of_runs};
    pub use crate::derive::{EmbedJob, LoadedModel, Unseen, check_embed_paths, embed_range, forecast_cut_texts};
    pub use crate::evaluation::{EvalJob, Truth, absent_queries};
    pub use crate::import::{DumpDataset, Dumped, Page, PdfPages, RenderPage, import_ir_datasets, import_with_pages};
    pub use crate::output::refuse_inside;
    pub use crate::qrels::parse_labels;
    pub use crate::report::calling_folder;
    pub use crate::runs::RunInput;
    pub use crate::search::{Scope, SearchJob};
}
