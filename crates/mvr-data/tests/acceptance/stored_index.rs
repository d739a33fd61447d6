//! Lookups through a stored index: across pages, in any storage, and when it is damaged.

use std::path::{Path, PathBuf};

use mvr_data::storage::MemoryStorage;
use mvr_data::{DataReader, DatasetPackage, Manifest, NewComponent, Result, WriterOptions, add_index};

/// Long enough that a few hundred fill several pages.
fn id(number: usize) -> String {
    format!("{number}{}", "é".repeat(number % 7 * 200))
}

/// A Raw package with packed payloads, in which each object's text is its number.
fn indexed_package(folder: &Path, objects: usize) -> PathBuf {
    let root = folder.join("package");
    let options = WriterOptions::default().with_pack_payloads(true).with_shard_bytes(100_000);
    let package = DatasetPackage::create(&root, Manifest::raw("numbers").unwrap(), options).unwrap();
    for number in 0..objects {
        package.base_table().append_object(&id(number), &[NewComponent::text("text", &number.to_string())]).unwrap();
    }
    package.finish().unwrap();
    add_index(&root).unwrap();
    root
}

fn text_of(package: &DatasetPackage, number: usize) -> Result<String> {
    package.base_table().object(&id(number))?.text()
}

fn open(storage: MemoryStorage) -> DatasetPackage {
    DataReader::from_storage(storage).unwrap().into()
}

#[test]
fn each_id_and_payload_is_found_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let package = open(MemoryStorage::copy_of(&indexed_package(folder.path(), 700)).unwrap());
    assert!(package.reader().unwrap().has_index().unwrap());
    assert_eq!(package.base_table().len().unwrap(), 700);
    for number in 0..700 {
        assert_eq!(text_of(&package, number).unwrap(), number.to_string());
        assert!(!package.base_table().contains(&format!("{} ", id(number))).unwrap());
    }
    for outside_all_pages in ["", "z"] {
        assert!(!package.base_table().contains(outside_all_pages).unwrap());
    }
    assert!(!package.query_table().contains("0").unwrap());
}

#[test]
fn a_lookup_reads_only_the_shard_that_has_the_object() {
    let folder = tempfile::tempdir().unwrap();
    let mut storage = MemoryStorage::copy_of(&indexed_package(folder.path(), 700)).unwrap();
    storage.insert("base/part-00000.arrow", b"unreadable");
    let package = open(storage);
    assert_eq!(text_of(&package, 699).unwrap(), "699");
    assert!(text_of(&package, 0).is_err());
}

#[test]
fn an_index_that_is_altered_at_any_byte_gives_the_right_text_or_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let root = indexed_package(folder.path(), 2);
    let intact = MemoryStorage::copy_of(&root).unwrap();
    let mut errors = 0;
    for entry in root.join("extras/index").read_dir().unwrap().map(Result::unwrap) {
        let content = std::fs::read(entry.path()).unwrap();
        for position in 0..content.len() {
            for flipped_bits in [0x01, 0xff] {
                let mut altered = content.clone();
                altered[position] ^= flipped_bits;
                let mut storage = intact.clone();
                storage.insert(&format!("extras/index/{}", entry.file_name().display()), &altered);
                match text_of(&open(storage), 1) {
                    Ok(text) => assert_eq!(text, "1", "{:?} at {position}", entry.file_name()),
                    Err(_) => errors += 1,
                }
            }
        }
    }
    assert!(errors > 1000, "{errors}");
}
