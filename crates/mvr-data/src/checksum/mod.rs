//! The package digest and the per-file list.

mod changes;
mod compress;
mod copies;
#[cfg(target_arch = "x86_64")]
mod extensions;
mod files;
mod hash;
mod hashed;
mod kernels;
mod lanes;
mod list;
mod remembered;
mod stored;
mod verify;
mod verifying;
mod walk;

pub(crate) use changes::changes_since_sealing;
pub use files::hash_files;
pub(crate) use files::{files_at_once, hash_on_this_thread};
pub use hash::{Hasher, sha256, sha256_each};
pub(crate) use hashed::HashedFiles;
pub use list::FileList;
pub(crate) use list::digest_of;
pub(crate) use remembered::Remembered;
pub use remembered::forget_verified_files;
pub use stored::{digest_line, parse_stored_digest};
pub(crate) use stored::{
    listed_files, listed_shards, lost_shard, missing_shards, stored_digest, unless_linked, visit_list,
};
pub use verify::{VerifiedFiles, verify_afresh, verify_each, verify_listed, verify_whole};
pub(crate) use verify::{require_listed, sealed_list, unsealed, unsealed_note, verify_knowing, verify_tree};
pub(crate) use verifying::VerifyingStorage;
pub use walk::Tree;
pub(crate) use walk::bad_name;
