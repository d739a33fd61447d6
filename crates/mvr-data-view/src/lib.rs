//! Local web pages that show a collection, runs, and why a result matched.
//!
//! ```no_run
//! use mvr_data::DataReader;
//! use mvr_data_view::{ViewOptions, Viewer};
//!
//! let packages = [DataReader::open("raw")?, DataReader::open("colbert")?];
//! let mut options = ViewOptions::default();
//! options.runs.push("exact.trec".into());
//! let viewer = Viewer::new(&packages, &options)?;
//! println!("{}", viewer.address());
//! viewer.serve()?;
//! # Ok::<(), mvr_data::Error>(())
//! ```

mod command;
#[cfg(test)]
mod fixtures;
mod links;
mod options;
mod pages;
mod server;
mod site;
mod viewer;
mod widgets;

pub use command::View;
pub use options::ViewOptions;
pub use viewer::Viewer;
