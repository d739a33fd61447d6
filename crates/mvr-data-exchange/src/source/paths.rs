//! Which files make up a table, and in what order.

use std::path::{Path, PathBuf};

use mvr_data::internal::errors::InFile;
use mvr_data::internal::progress;
use mvr_data::internal::text::{counted, numeric_order};
use mvr_data::{Error, Result};

/// The lower-case extension, beneath `.gz`.
pub(crate) fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension).into()
}

/// Files whose names differ only in numbers go in numeric order, which a shell's `*` does not give.
pub(crate) fn in_order(paths: &[PathBuf]) -> Vec<PathBuf> {
    let pattern = |path: &PathBuf| path.to_string_lossy().replace(|c: char| c.is_ascii_digit(), "");
    let mut ordered = paths.to_vec();
    if paths.iter().all(|path| pattern(path) == pattern(&paths[0])) {
        ordered.sort_by_cached_key(|path| numeric_order(&path.to_string_lossy()));
    }
    ordered
}

/// The files below a folder, each with its ID: the relative path without its extension. They are sorted by ID.
pub(crate) fn files_in(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<(String, PathBuf)>> {
    let (mut files, mut hidden) = (Vec::new(), 0u64);
    let is_content = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let skipped = name.starts_with('.') || ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&&*name);
        hidden += u64::from(skipped && !name.contains(".staging-"));
        !skipped
    };
    for entry in walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().filter_entry(is_content) {
        progress::check_cancelled()?;
        let entry = entry.in_file(folder)?;
        if entry.file_type().is_file() {
            let stem = entry.path().strip_prefix(folder).unwrap_or(entry.path()).with_extension("");
            let id = stem.to_str().ok_or_else(|| Error::invalid("the name is not UTF-8").in_file(entry.path()))?;
            files.push((id.to_owned(), entry.into_path()));
        }
    }
    if hidden > 0 {
        warnings.push(format!("{}: skipped {}", folder.display(), counted(hidden, "hidden or system file")));
    }
    if files.is_empty() {
        return Err(Error::invalid("holds no file").in_file(folder));
    }
    files.sort_by_cached_key(|(id, path)| (numeric_order(id), path.clone()));
    Ok(files)
}

/// Whether a folder's files are the shards of a table, and not an object each.
pub(crate) fn are_shards(files: &[(String, PathBuf)]) -> bool {
    files.iter().all(|(_, path)| is_table(path))
}

pub(crate) fn is_table(path: &Path) -> bool {
    ["parquet", "arrow", "jsonl", "tsv", "csv"].contains(&extension(path).as_str())
}
