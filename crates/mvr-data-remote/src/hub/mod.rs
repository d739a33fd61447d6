//! The Hugging Face Hub.

mod card;
mod client;
mod collection;
mod commit;
mod configs;
mod file_counts;
mod lfs;
mod pull_request;
mod push;
mod repository;
mod settings;
mod snapshot;

pub(crate) use client::Hub;
pub use collection::HubDataset;
pub use configs::{CollectionFiles, DataFile};
pub(crate) use push::{Destination, Visibility};
pub(crate) use settings::{endpoint, is_offline};
