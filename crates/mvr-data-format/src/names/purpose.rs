//! What the file at a path is for.

use super::paths::{CARD, FILE_LIST, LOOSE, MANIFEST, PACKAGE_DIGEST, PACKS, SET_ASIDE, is_within};
use crate::TableRole;
use crate::side_table::{self, SideTable};

/// The side tables that hold data of their own.
fn tables_of_data() -> impl Iterator<Item = &'static SideTable> {
    side_table::ALL.iter().copied().filter(|table| table.built_by.is_none())
}

/// Whether a path lies in a folder of shards.
pub fn is_in_shard_folder(path: &str) -> bool {
    TableRole::all().iter().any(|role| is_within(path, role.name())) || is_within(path, PACKS)
}

/// Whether the file at `path` holds judgments.
pub fn holds_judgments(path: &str) -> bool {
    path == SET_ASIDE || is_within(path, TableRole::ground_truth().name())
}

/// Whether the file at `path` holds rows of a table, or of a side table that cannot be built again.
pub fn holds_rows(path: &str) -> bool {
    is_in_shard_folder(path) || tables_of_data().any(|table| table.has_arrow_file(path))
}

/// Whether the file at `path` holds rows or a payload, or describes a side table that cannot be built again.
pub fn holds_data(path: &str) -> bool {
    is_within(path, LOOSE) || is_in_shard_folder(path) || tables_of_data().any(|table| table.has_file(path))
}

/// Whether the file at `path` belongs to a side table that a command builds from the shards, such as the index.
pub fn is_rebuildable(path: &str) -> bool {
    side_table::ALL.iter().any(|table| table.built_by.is_some() && table.has_file(path))
}

/// Whether the format gives this path a meaning, as opposed to a publisher's own file.
pub fn is_reserved(path: &str) -> bool {
    [MANIFEST, PACKAGE_DIGEST, FILE_LIST].contains(&path) || holds_data(path) || is_rebuildable(path)
}

/// Whether a Mac adds files of this name to the folders that it shows or copies.
pub fn is_finder_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name == ".DS_Store" || name.starts_with("._")
}

/// Whether a path lies in a folder where git or the Hub's client keeps its own records.
pub fn is_in_client_folder(path: &str) -> bool {
    is_within(path, ".git") || is_within(path, ".cache/huggingface")
}

/// Whether copying a package through the Hub, git or a Mac may add a file at this path.
pub fn is_added_by_copying(path: &str) -> bool {
    matches!(path, CARD | ".gitattributes") || is_in_client_folder(path) || is_finder_file(path)
}
