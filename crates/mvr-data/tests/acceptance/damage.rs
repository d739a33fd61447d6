//! Each kind of shard, cut at every length and altered at every byte.
//!
//! Every case runs in memory, which is quicker than rewriting a file. A sample of them runs on a mapped file too.

use std::fs;

use mvr_data::storage::{MemoryStorage, PackageFiles};
use mvr_data::{
    Checksum, DatasetPackage, Error, PackageSource, Result, RuleCode, TableRole, ValidateOptions, validate,
};

use crate::local_copy;

/// One position in this many is in the sample. It is odd, so that the sample reaches each byte of aligned words.
const LOCAL_STRIDE: usize = 37;

fn read_everything(files: &PackageFiles) -> Result<()> {
    let package = DatasetPackage::from(files.to_reader()?);
    for role in TableRole::all() {
        package.table(role).read_table()?;
    }
    let base = package.base_table();
    for id in base.ids()? {
        if package.manifest().vector_config().is_some() {
            base.vectors(&id)?;
            continue;
        }
        for component in base.components(&id)? {
            component.read()?;
        }
    }
    Ok(())
}

/// A URI or a digest that was altered still decodes. It fails later, when its payload is asked for.
fn is_about_a_payloads_name(error: &Error) -> bool {
    matches!(error.code(), Some(RuleCode::PayloadUri | RuleCode::PayloadMissing))
}

fn check(package: &str, file: &str) {
    let folder = local_copy(package);
    let path = folder.path().join(file);
    let intact = fs::read(&path).unwrap();
    let memory = MemoryStorage::copy_of(folder.path()).unwrap();
    let storages_with = |bytes: &[u8], position: usize| {
        let mut memory = memory.clone();
        memory.insert(file, bytes);
        let mut storages = vec![PackageFiles::new(memory)];
        if position.is_multiple_of(LOCAL_STRIDE) {
            fs::remove_file(&path).unwrap();
            fs::write(&path, bytes).unwrap();
            storages.push(PackageFiles::local(folder.path()).unwrap());
        }
        storages
    };

    for files in storages_with(&intact, 0) {
        read_everything(&files).unwrap();
    }
    for length in 0..intact.len() {
        for files in storages_with(&intact[..length], length) {
            assert!(read_everything(&files).unwrap_err().to_string().contains(file));
        }
    }
    let mut refusals = 0;
    for (position, change) in (0..intact.len()).flat_map(|position| [(position, 0x01), (position, 0xff)]) {
        let mut bytes = intact.clone();
        bytes[position] ^= change;
        for files in storages_with(&bytes, position) {
            if let Err(error) = read_everything(&files) {
                assert!(error.code().is_some(), "{error}");
                assert!(error.to_string().contains(file) || is_about_a_payloads_name(&error), "{error}");
                refusals += 1;
            }
            // Some changes still decode, and only the checksum finds them.
            assert!(Checksum::verify(&files).unwrap_err().to_string().contains(file));
            assert!(!validate(&files, &ValidateOptions::default().with_detail(true)).unwrap().valid);
        }
    }
    // Each file ends in a length and a magic word, of ten bytes, and no change to those can decode.
    assert!(refusals >= 20, "{refusals}");
}

#[test]
fn plain_vectors() {
    check("embedded-plain", "base/part-00000.arrow");
}

#[test]
fn lz4_vectors() {
    check("embedded-lz4", "base/part-00000.arrow");
}

#[test]
fn zstd_vectors() {
    check("embedded-zstd", "base/part-00000.arrow");
}

#[test]
fn components() {
    check("raw-packed", "base/part-00000.arrow");
}

#[test]
fn judgments() {
    check("raw-packed", "ground_truth/part-00000.arrow");
}

#[test]
fn packs() {
    check("raw-packed", "assets/packs/part-00000.arrow");
}
