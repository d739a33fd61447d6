//! Descriptions of a package and of one object, for front ends to display.

mod bytes;
mod object;
mod summary;

pub use bytes::Bytes;
pub use object::{ComponentView, JudgedObject, ObjectView, view_object};
pub use summary::{Distribution, HistogramBin, Summary, TableSummary, distribution, inspect, inspect_table};
