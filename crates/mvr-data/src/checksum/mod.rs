//! The package digest and the per-file list.

mod compress;
mod copies;
mod files;
mod hash;
mod hashed;
mod lanes;
mod list;
mod stored;
mod verify;
mod walk;

pub use files::hash_files;
pub(crate) use files::{files_at_once, hash_on_this_thread};
pub use hash::{Hasher, sha256, sha256_each};
pub(crate) use hashed::{HashedFiles, digest_of};
pub use list::FileList;
pub use stored::parse_stored_digest;
pub(crate) use stored::{listed_shards, lost_shard, missing_shards, stored_digest, visit_list, visit_listed_shards};
pub use verify::{VerifiedFiles, verify_each, verify_listed};
pub(crate) use verify::{unsealed, verify, verify_knowing, verify_tree};
pub use walk::Tree;
pub(crate) use walk::bad_name;
