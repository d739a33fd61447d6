//! Readers and writers of other tools' files. They know syntax, and nothing about packages.
//!
//! [`Source`] decompresses a file and tells its kind from its first bytes. [`table::Table`] then gives the rows of any
//! kind of table, so that corpora, queries, judgments, runs and vectors all take the same forms.

pub mod arrays;
pub mod cells;
pub mod columnar;
pub mod delimited;
mod file;
mod input;
mod ipc;
pub mod json;
pub mod lines;
pub mod lists;
pub mod names;
mod notes;
pub mod output;
pub mod pairs;
mod parquet;
mod parquet_batch_size;
pub mod paths;
pub mod quoting;
pub mod record;
pub mod roles;
pub mod table;
mod tally;
pub mod trec;
pub mod values;

pub use file::Source;
pub use input::Input;
pub use notes::Notes;
pub use tally::Tally;
