//! Readers of the files that users bring. They know syntax, and nothing about packages.
//!
//! [`Source`] decompresses a file and tells its kind from its first bytes. [`table::Table`] then gives the rows of any
//! kind of table, so that corpora, queries, judgments, runs and vectors all take the same forms.

pub(crate) mod arrays;
pub(crate) mod cells;
pub(crate) mod columnar;
pub(crate) mod delimited;
mod file;
mod input;
mod ipc;
pub(crate) mod json;
pub(crate) mod lines;
pub(crate) mod lists;
pub(crate) mod names;
pub(crate) mod pairs;
mod parquet;
mod parquet_batch_size;
pub(crate) mod paths;
pub(crate) mod quoting;
pub(crate) mod record;
pub(crate) mod roles;
pub(crate) mod table;
pub(crate) mod trec;
pub(crate) mod values;

pub(crate) use file::Source;
pub(crate) use input::Input;
