//! A table that lost a shard is an error to read, never a shorter table. The rest of the package still reads.

use std::fmt::Debug;
use std::fs;

use mvr_data::storage::{MemoryStorage, PackageFiles};
use mvr_data::{
    Allow, Checksum, DatasetPackage, Doubt, ErrorKind, PackageSource, Qrels, Result, RuleCode, TableRole, inspect,
};

use crate::{in_memory, local_copy};

const BASE_SHARDS: [&str; 2] = ["base/part-00000.arrow", "base/part-00001.arrow"];

fn open(files: &PackageFiles) -> DatasetPackage {
    files.to_reader().unwrap().into()
}

/// Calls `check` with a frozen package that lacks the file or folder `lost`, in each storage.
fn without(name: &str, lost: &str, check: impl Fn(&DatasetPackage)) {
    let folder = local_copy(name);
    let mut memory = MemoryStorage::copy_of(folder.path()).unwrap();
    memory.remove(lost);
    check(&open(&PackageFiles::new(memory)));

    let path = folder.path().join(lost);
    if path.is_dir() {
        fs::remove_dir_all(path).unwrap();
    } else {
        fs::remove_file(path).unwrap();
    }
    check(&open(&PackageFiles::local(folder.path()).unwrap()));
}

#[track_caller]
fn assert_missing(result: Result<impl Debug>, file: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.code(), Some(RuleCode::FileMissing), "{error}");
    assert_eq!(error.kind(), ErrorKind::Incomplete);
    assert!(error.path().unwrap().ends_with(file), "{error}");
}

fn check_base_is_lost(package: &DatasetPackage, first_lost: &str) {
    let base = package.base_table();
    assert_missing(base.make_batched_reader(), first_lost);
    assert_missing(base.read_table(), first_lost);
    assert_missing(base.len(), first_lost);
    assert_missing(base.is_empty(), first_lost);
    assert_missing(base.ids(), first_lost);
    assert_missing(base.vectors_at(0), first_lost);
    // Even for an object whose own shard is there.
    for id in ["a", "c"] {
        assert_missing(base.contains(id), first_lost);
        assert_missing(base.vectors(id), first_lost);
        assert_missing(base.take([id]), first_lost);
    }
    assert_missing(inspect(package, false), first_lost);
    let reader = package.reader().unwrap();
    assert_missing(reader.require_complete(), first_lost);
    assert_eq!(reader.table_info(TableRole::base()).shards, BASE_SHARDS);

    assert_eq!(package.query_table().vectors("q").unwrap().as_slice::<f32>().unwrap(), [1., 0., 0., -1.]);
    assert_eq!(reader.qrels(Some("dev")).unwrap(), Qrels::from([("q".into(), [("c".into(), 1)].into())]));
}

#[test]
fn a_lost_folder() {
    without("embedded-plain", "base", |package| check_base_is_lost(package, BASE_SHARDS[0]));
}

#[test]
fn a_lost_first_or_last_shard() {
    for shard in BASE_SHARDS {
        without("embedded-plain", shard, |package| check_base_is_lost(package, shard));
    }
}

#[test]
fn lost_judgments() {
    let lost = "ground_truth/part-00002.arrow";
    without("embedded-plain", lost, |package| {
        assert_missing(package.ground_truth_table().qrels(Some("test")), lost);
        assert_eq!(package.base_table().ids().unwrap(), ["a", "é b", "c"]);
    });
}

#[test]
fn lost_set_aside_judgments() {
    let file = "extras/set_aside_judgments.arrow";
    for lost in [file, "extras"] {
        without("raw-set-aside", lost, |package| {
            assert_missing(package.ground_truth_table().qrels(None), file);
            assert_missing(inspect(package, false), file);
            assert_missing(package.reader().unwrap().require_complete(), file);
            assert_eq!(package.ground_truth_table().len().unwrap(), 1);
            assert!(package.base_table().contains("a").unwrap());
        });
    }
}

#[test]
fn a_lost_pack() {
    let file = "assets/packs/part-00000.arrow";
    for lost in [file, "assets"] {
        without("raw-packed", lost, |package| {
            assert_missing(package.base_table().object("a").unwrap().text(), file);
            assert_missing(package.reader().unwrap().require_complete(), file);
            assert_eq!(package.base_table().ids().unwrap(), ["a", "é b", "c"]);
            assert_eq!(package.ground_truth_table().qrels(Some("dev")).unwrap()["q"]["c"], 1);
        });
    }
}

#[test]
fn a_malformed_line_of_the_list_neither_stops_reading_nor_hides_a_loss() {
    let folder = local_copy("embedded-plain");
    let root = folder.path();
    let list = root.join("checksums.sha256");
    let malformed: &[u8] = b"no digest  base/part-00002.arrow\n\xff\xfe\n\n";
    fs::write(&list, [malformed, &fs::read(&list).unwrap()].concat()).unwrap();
    for files in [PackageFiles::local(root).unwrap(), in_memory(root)] {
        assert_eq!(open(&files).base_table().ids().unwrap(), ["a", "é b", "c"]);
    }

    fs::remove_file(root.join(BASE_SHARDS[1])).unwrap();
    for files in [PackageFiles::local(root).unwrap(), in_memory(root)] {
        check_base_is_lost(&open(&files), BASE_SHARDS[1]);
    }
}

#[test]
fn a_refresh_forgets_a_shard_only_if_that_is_allowed() {
    let folder = local_copy("embedded-plain");
    fs::remove_file(folder.path().join(BASE_SHARDS[1])).unwrap();
    let error = Checksum::refresh(folder.path(), Allow::default()).unwrap_err();
    assert!(error.doubts()[0].message.contains(BASE_SHARDS[1]), "{error}");
    assert!(Checksum::verify(folder.path()).is_err());
    let (_, warnings) = Checksum::refresh(folder.path(), Allow::default().with(Doubt::DataChanged)).unwrap();
    assert_eq!(warnings, error.doubts());
}

#[test]
fn a_job_reads_the_package_that_has_replaced_an_opened_one() {
    let folder = local_copy("embedded-plain");
    let package = DatasetPackage::open(folder.path()).unwrap();
    assert_eq!(package.base_table().len().unwrap(), 3);
    fs::remove_file(folder.path().join(BASE_SHARDS[1])).unwrap();
    Checksum::refresh(folder.path(), Allow::default().with(Doubt::DataChanged)).unwrap();
    assert_eq!((&package).to_reader().unwrap().checked_shards(TableRole::base()).unwrap(), BASE_SHARDS[..1]);
}
