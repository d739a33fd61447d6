//! Readers and writers of other tools' files. They know syntax, and nothing about packages.
//!
//! [`Source`] opens a file, decompresses it, and tells its kind from its first bytes. [`table::Table`] then gives the
//! rows of any kind of table, so that corpora, queries, judgments, runs and vectors are all read from the same formats.
//!
//! | Purpose | Modules |
//! |---|---|
//! | Rows of any table | [`table`], [`record`] |
//! | Text formats | [`lines`], [`delimited`], [`cells`], [`quoting`], [`json`], [`lists`], [`trec`] |
//! | Binary formats | [`arrays`], [`columnar`], [`values`] |
//! | What columns and files mean | [`names`], [`roles`], [`pairs`], [`paths`] |
//! | Writing | [`output`] |

pub mod arrays;
pub mod cells;
pub mod columnar;
pub mod delimited;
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
pub mod paths;
pub mod quoting;
pub mod record;
pub mod roles;
mod source;
pub mod table;
pub mod trec;
pub mod values;

pub use input::{Input, unpacked_limit};
pub use notes::{Notes, Tally};
pub use source::Source;
