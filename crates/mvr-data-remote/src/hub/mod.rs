//! The Hugging Face Hub.

mod card;
mod client;
mod configs;
mod import;
mod lfs;
mod push;
mod repository;
mod settings;

pub(crate) use client::Hub;
pub use import::{HubOptions, import_hub};
pub(crate) use push::Destination;
pub(crate) use settings::{endpoint, is_offline};
