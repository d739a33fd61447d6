//! Reading a package on a server, through a cache.
//!
//! `seal` fetches the list of the package's files, which the package digest vouches for. `server` fetches a file and
//! checks it against that list. `storage` offers the files to the core, from `cache` or through `fetches`.

mod cache;
mod fetches;
mod seal;
mod server;
mod storage;
#[cfg(test)]
mod tests;
mod unfinished;

pub(crate) use cache::Cache;
pub use cache::{CacheUsage, cache_usage, clear_cache};
pub(crate) use seal::Seal;
pub(crate) use server::Server;
pub(crate) use storage::RemoteStorage;
