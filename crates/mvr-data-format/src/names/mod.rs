//! The names of a package's files, and what the file at a path is for.

mod paths;
mod purpose;

pub use paths::{
    CARD, Digest, EXTENSION_KEY, FILE_LIST, LOOSE, MANIFEST, PACKAGE_DIGEST, PACKS, SET_ASIDE, is_relative,
    is_sealable, is_within, parse_digest, payload_digest, payload_uri, shard_index, shard_path,
};
pub use purpose::{
    holds_data, holds_judgments, holds_rows, is_added_by_copying, is_finder_file, is_in_client_folder,
    is_in_shard_folder, is_rebuildable, is_reserved,
};
