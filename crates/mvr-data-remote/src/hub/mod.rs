//! The Hugging Face Hub.

mod card;
mod client;
mod commit;
mod configs;
mod file_counts;
mod import;
mod lfs;
mod push;
mod repository;
mod settings;
mod snapshot;

pub(crate) use client::Hub;
pub use import::{HubOptions, import_hub};
pub(crate) use push::Destination;
pub(crate) use settings::{endpoint, is_offline};
