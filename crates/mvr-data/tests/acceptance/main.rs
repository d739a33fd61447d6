//! The library's promises, through its public API, over local and in-memory storage.
#![allow(clippy::unwrap_used)]

mod conformance;
mod damage;
mod difference;
mod encodings;
mod frozen;
mod layers;
mod lost_tables;
mod many_shards;
mod round_trip;
mod shuffled_take;
mod stale_sections;
mod stored_index;
mod tokens;
mod verification;

use std::fs;
use std::path::{Path, PathBuf};

use mvr_data::storage::{MemoryStorage, PackageFiles};

fn frozen_package(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../tests/frozen", name].iter().collect()
}

/// A copy of a frozen package that a test may damage.
fn local_copy(name: &str) -> tempfile::TempDir {
    let source = frozen_package(name);
    let folder = tempfile::tempdir().unwrap();
    for entry in walkdir::WalkDir::new(&source).min_depth(1) {
        let entry = entry.unwrap();
        let copy = folder.path().join(entry.path().strip_prefix(&source).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir(copy).unwrap();
        } else {
            fs::write(copy, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
    folder
}

fn in_memory(root: &Path) -> PackageFiles {
    PackageFiles::new(MemoryStorage::copy_of(root).unwrap())
}
