//! A package as users hold it. Everything here forwards to the reader or the writer.

mod appender;
mod dataset;
mod parts;
mod state;
mod table;

pub use appender::BatchAppender;
pub use dataset::{DatasetPackage, ManifestSource};
pub use table::DataTable;
