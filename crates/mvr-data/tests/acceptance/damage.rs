//! Each kind of shard, cut at every length and altered at every byte.

use std::fs;
use std::path::Path;

use mvr_data::{Checksum, DatasetPackage, Result, TableRole, ValidateOptions, validate};

use crate::frozen_package;

fn read_everything(root: &Path) -> Result<()> {
    let package = DatasetPackage::open(root)?;
    for role in [TableRole::base(), TableRole::query(), TableRole::ground_truth()] {
        package.table(role).read_table()?;
    }
    let base = package.base_table();
    base.ids()?.iter().try_for_each(|id| match package.manifest().vector_config() {
        Some(_) => base.vectors(id).map(drop),
        None => base.components(id)?.iter().try_for_each(|component| component.read().map(drop)),
    })
}

fn check(package: &str, file: &str) {
    let (folder, source) = (tempfile::tempdir().unwrap(), frozen_package(package));
    let (root, whole) = (folder.path(), fs::read(source.join(file)).unwrap());
    for entry in walkdir::WalkDir::new(&source).min_depth(1).into_iter().map(Result::unwrap) {
        let copy = root.join(entry.path().strip_prefix(&source).unwrap());
        if entry.file_type().is_dir() { fs::create_dir(copy) } else { fs::copy(entry.path(), copy).map(drop) }.unwrap();
    }
    let read_with = |bytes: &[u8]| {
        fs::remove_file(root.join(file)).and_then(|()| fs::write(root.join(file), bytes)).unwrap();
        read_everything(root)
    };
    read_with(&whole).unwrap();
    for length in 0..whole.len() {
        assert!(read_with(&whole[..length]).unwrap_err().to_string().contains(file));
    }
    for (at, change) in (0..whole.len()).flat_map(|at| [(at, 0x01), (at, 0xff)]) {
        let mut bytes = whole.clone();
        bytes[at] ^= change;
        if let Err(error) = read_with(&bytes) {
            // A URI that was altered fails later, when its payload is asked for.
            assert!(error.code().is_some(), "{error}");
            assert!(error.path().is_some_and(|path| path.contains(file) || package.starts_with("raw")), "{error}");
        }
        // Some changes still decode, and only the checksum finds them.
        assert!(Checksum::verify(root).unwrap_err().to_string().contains(file));
        assert!(!validate(root, &ValidateOptions::default().with_detail(true)).unwrap().valid);
    }
}

#[test]
fn vectors_plain_and_compressed() {
    for package in ["embedded-plain", "embedded-lz4", "embedded-zstd"] {
        check(package, "base/part-00000.arrow");
    }
}

#[test]
fn components_judgments_and_packs() {
    for file in ["base/part-00000.arrow", "ground_truth/part-00000.arrow", "assets/packs/part-00000.arrow"] {
        check("raw-packed", file);
    }
}
