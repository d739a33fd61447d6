//! Where a package's bytes are. All calls to the file system are made here.
//!
//! Reading goes through the [`Storage`] trait, so the layers above do not know where a package lies. Writing is always
//! local: [`Staging`] gives a hidden folder, [`writes`] fills it, and one rename publishes it.

mod cache_folder;
mod claim;
mod folder_lock;
mod hub_cache;
mod input;
mod local;
mod map;
mod memory;
mod owner;
mod package_files;
mod scheme;
mod staging;
mod stamp;
mod traits;
pub mod writes;

pub use cache_folder::{CACHE_VARIABLE, CacheFolder};
pub use claim::{Claim, ClaimToken};
pub use hub_cache::HubBlobs;
pub use input::read_file_start;
pub use input::walk_error;
pub use map::map_file;
pub use memory::MemoryStorage;
pub use package_files::PackageFiles;
pub use scheme::{absolute_output, split_scheme};
pub(crate) use staging::{EarlierPart, REFUSED_PART};
pub use staging::{Staging, sibling_name};
pub use stamp::Stamp;
pub use traits::{Entry, EntryKind, FileHandle, FileStream, Metadata, Part, Storage, StreamOpener, unsafe_link};
