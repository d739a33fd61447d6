//! The package digest and the per-file list.

mod compress;
mod files;
mod hash;
mod hashed;
mod lanes;
mod stored;
mod verify;
mod walk;

pub(crate) use files::{files_at_once, hash_on_this_thread};
pub use hash::{Hasher, sha256, sha256_each};
pub(crate) use hashed::HashedFiles;
pub(crate) use stored::{listed_shards, lost_shard, missing_shards, stored_digest, visit_list};
pub use verify::verify_each;
pub(crate) use verify::{unsealed, verify, verify_knowing};
pub use walk::Tree;
pub(crate) use walk::bad_name;
