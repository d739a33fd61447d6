//! Reading a package on a server, through a cache.
//!
//! `seal` fetches the list of the package's files, which the package digest vouches for. `server` fetches a file and
//! checks it against that list. `checked` takes files and `parts` of them from there, from the `cache`, or from those
//! that a job has `kept`. `storage` offers them to the core, and `fetches` ahead.

mod cache;
mod checked;
mod fetches;
mod kept;
mod parts;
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
