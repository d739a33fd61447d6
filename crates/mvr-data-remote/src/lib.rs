//! Reads, pulls and pushes MVR-Data packages by their address.
//!
//! | Address | Is on |
//! |---|---|
//! | `hf://datasets/OWNER/NAME[@REVISION][/FOLDER]` | The Hugging Face Hub |
//! | `s3://BUCKET/PREFIX`, `gs://BUCKET/PREFIX`, `az://CONTAINER/PREFIX` | Amazon S3, Google Cloud Storage, Azure |
//! | `https://HOST/PATH`, `http://HOST/PATH` | Any static file server. It can only be read. |
//!
//! An address that ends in `#sha256=DIGEST` means exactly that package, or an error. Every byte is checked against the
//! package digest before it is used. All calls block, and obey [`Progress`](mvr_data::Progress).
//!
//! ```no_run
//! let reader = mvr_data_remote::open("hf://datasets/lab/scifact-colbert")?;
//! let vectors = mvr_data::DatasetPackage::from(reader).base_table().vectors("4983")?;
//! # Ok::<(), mvr_data::Error>(())
//! ```

mod address;
mod cloud;
#[cfg(test)]
mod fixtures;
mod hub;
mod ini;
mod location;
mod net;
mod parallel;
mod pull;
mod push;
mod read;
mod upload;
mod web;
mod work_folder;

pub use hub::{CollectionFiles, DataFile, HubDataset};
pub use location::{Location, open};
pub use pull::pull;
pub use push::{PushOptions, Pushed, push};
pub use read::{CacheUsage, cache_usage, clear_cache};
