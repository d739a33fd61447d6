//! A package as users hold it. Everything here forwards to the reader or the writer.

mod appender;
mod checksum;
mod commit;
mod dataset;
mod index;
mod kept;
mod parts;
mod report;
mod side_tables;
mod state;
mod table;

pub use appender::BatchAppender;
pub use checksum::Checksum;
pub use dataset::{DatasetPackage, ManifestSource};
pub use index::{add_index, add_index_with_vectors};
pub use report::Report;
pub use side_tables::add_side_tables;
pub use table::DataTable;
