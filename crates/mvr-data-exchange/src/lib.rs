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
mod publish;
mod qrels;
mod runs;
mod search;

pub use archive::{PackOptions, pack, unpack};
pub use comparison::{CompareJob, names_of_runs};
pub use derive::{
    ConvertOptions, Converted, EmbedOptions, Embedded, Encoded, MergeOptions, Quantization, TransformOptions, convert,
    embed, merge, transform,
};
pub use derive::{EmbedJob, LoadedModel, Unseen, check_embed_paths, embed_range, forecast_cut_texts};
pub use evaluation::{EvalJob, Truth, absent_queries};
pub use export::{ExportFormat, ExportOptions, export};
pub use import::{
    Collection, FolderAs, HubOptions, ImportOptions, ImportReport, Imported, ObjectFiles, VectorFiles, VectorSet,
    import_beir, import_collection, import_hub, import_vectors,
};
pub use import::{DumpDataset, Dumped, Page, PdfPages, RenderPage, import_ir_datasets, import_with_pages};
pub use index::index;
pub use mvr_data::Report;
pub use mvr_data_files::quoting::Quoting;
pub use qrels::parse_labels;
pub use qrels::{QrelsFile, QrelsOptions, read_qrels};
pub use runs::RunInput;
pub use runs::{IndexHits, IndexResults, RunOptions, RunWriter, make_run, read_run, write_run};
pub use search::{Scope, SearchJob};
