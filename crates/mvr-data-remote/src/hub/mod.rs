//! The Hugging Face Hub.

mod card;
mod changes;
mod client;
mod collection;
mod commit;
mod configs;
mod file_counts;
mod lfs;
mod push;
mod repository;
mod settings;
mod snapshot;

pub(crate) use client::Hub;
pub use collection::HubCollection;
pub use configs::{CollectionFiles, DataFile};
pub(crate) use push::{Destination, Visibility};
pub(crate) use settings::{endpoint, is_offline};
