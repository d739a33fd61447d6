//! Gets data into and out of MVR-Data packages, derives one package from another, and makes archives.
//!
//! Each function is one `mvrdata` command. It publishes its output whole or not at all, and gives a [`Report`].
//! [`commands`] has the requests through which the command and Python call them.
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
mod ask;
mod command;
pub mod commands;
mod comparison_table;
mod derive;
mod evaluator;
mod export;
#[cfg(test)]
mod fixtures;
mod import;
mod index;
mod judgments;
mod pipeline;
mod publish;
mod qrels;
mod runs;

pub use archive::{PackOptions, pack, unpack};
pub use ask::{Answer, Answers, AskOptions, Hit, ModelChoice, Questions, Searcher};
pub use command::{Announce, Command, Host};
pub use comparison_table::TableFormat;
pub use derive::embed::{
    CountLong, EmbedJob, EmbedOptions, Embedded, EncodeQuestions, Encoded, Encoder, GivenModel, LoadModel, Model,
    ModelOptions, ModelRequest, Unseen, embed, embed_range,
};
pub use derive::{
    ChangeVectors, ConvertOptions, Converted, MergeOptions, Naming, ObjectToChange, Top10Kept, TransformOptions,
    convert, merge, transform, transform_with_context,
};
pub use evaluator::Evaluator;
pub use export::{ExportFormat, ExportOptions, export};
pub use import::{
    Collection, DumpDataset, Dumped, FileOrder, FolderAs, HubOptions, ImportOptions, ImportReport, Imported,
    ObjectFiles, Page, RenderPage, TextFields, VectorFiles, VectorSet, import_beir, import_collection, import_hub,
    import_vectors,
};
pub use index::{index, index_vectors};
pub use judgments::{Judgments, absent_queries};
pub use mvr_data::Report;
pub use mvr_data::format::Quantization;
pub use mvr_data_files::{Encoding, Quoting, ReadOptions, Reading};
pub use qrels::{QrelsFile, QrelsOptions, read_qrels};
pub use runs::{
    IndexHits, IndexResults, RunInput, RunOptions, RunReader, make_run, read_run, recorded_metric, write_run,
};
