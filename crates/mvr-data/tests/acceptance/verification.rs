//! Jobs take their results from verified bytes.

use std::fs;
use std::path::Path;

use mvr_data::{Allow, Checksum, DataReader, Doubt, ErrorKind, Note, TableRole, ValidateOptions, diff, validate};

use crate::{frozen_package, local_copy};

const SHARD: &str = "base/part-00000.arrow";

/// Changes the first vector, which is `[1, 2]`, so that the shard still decodes.
fn change_a_value(root: &Path) {
    let mut bytes = fs::read(root.join(SHARD)).unwrap();
    let vector = [1f32, 2.0].map(f32::to_le_bytes);
    let start = bytes.windows(8).position(|eight| eight == vector.as_flattened()).unwrap();
    bytes[start] ^= 1;
    fs::write(root.join(SHARD), bytes).unwrap();
}

fn read_verified(root: &Path) -> mvr_data::Result<usize> {
    Ok(DataReader::open(root)?.verified()?.0.read_table(TableRole::base())?.num_rows())
}

#[test]
fn a_changed_value_is_damage_with_either_checksum_file_alone() {
    for absent in [None, Some("checksums.sha256"), Some("package.sha256")] {
        let copy = local_copy("embedded-plain");
        let root = copy.path();
        if let Some(name) = absent {
            fs::remove_file(root.join(name)).unwrap();
        }
        if absent == Some("checksums.sha256") {
            fs::write(root.join("package.sha256"), Checksum::compute(root).unwrap() + "\n").unwrap();
        }
        assert_eq!(read_verified(root).unwrap(), 3);
        change_a_value(root);
        assert_eq!(read_verified(root).unwrap_err().kind(), ErrorKind::Damaged, "{absent:?}");
        assert_eq!(diff(frozen_package("embedded-plain"), root).unwrap_err().kind(), ErrorKind::Damaged);
        assert!(!validate(root, &ValidateOptions::default()).unwrap().valid);
        // A plain scan verifies nothing.
        assert_eq!(DataReader::open(root).unwrap().read_table(TableRole::base()).unwrap().num_rows(), 3);
    }
}

#[test]
fn a_package_without_any_checksum_gets_a_note() {
    let copy = local_copy("embedded-plain");
    for name in ["checksums.sha256", "package.sha256"] {
        fs::remove_file(copy.path().join(name)).unwrap();
    }
    let (_, note) = DataReader::open(copy.path()).unwrap().verified().unwrap();
    assert_eq!(note.unwrap().code, Note::ChecksumMissing.into());
}

#[test]
fn a_shard_that_the_list_lacks_is_never_read() {
    let copy = local_copy("embedded-plain");
    let shards = DataReader::open(copy.path()).unwrap().table_info(TableRole::base()).shards.len();
    fs::copy(copy.path().join(SHARD), copy.path().join(format!("base/part-{shards:05}.arrow"))).unwrap();
    let read = DataReader::open(copy.path()).and_then(|reader| reader.read_table(TableRole::base()));
    assert_eq!(read.unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_refresh_takes_a_licence_and_seals_no_damage_with_it() {
    let damaged = local_copy("embedded-plain");
    change_a_value(damaged.path());
    let emptied = local_copy("raw-loose");
    let object = DataReader::open(emptied.path()).unwrap().object(TableRole::base(), "c").unwrap();
    fs::remove_file(emptied.path().join(&object.components[0].payload_uri)).unwrap();
    for (copy, doubt) in
        [(damaged, Some(Doubt::DataChanged)), (emptied, Some(Doubt::DataChanged)), (local_copy("raw-loose"), None)]
    {
        fs::write(copy.path().join("LICENSE"), "CC0").unwrap();
        let refused = Checksum::refresh(copy.path(), Allow::default()).err();
        assert_eq!(refused.and_then(|error| error.doubts()[0].doubt()), doubt);
        assert_eq!(Checksum::verify(copy.path()).is_ok(), doubt.is_none());
    }
}
