//! Archives that we make, and ones that other tools or damage make.

use std::fs;
use std::path::Path;

use mvr_data::{Error, ErrorKind, RuleCode};
use tar::EntryType;

use super::*;
use crate::fixtures::{embedded_package, files_in, in_memory, raw_package};

/// A tar member. Its name is written unchecked.
fn member(name: &str, kind: EntryType, bytes: &[u8]) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(bytes.len() as u64);
    header.set_cksum();
    let mut member = [header.as_bytes(), bytes].concat();
    member.resize(member.len().next_multiple_of(512), 0);
    member
}

fn file(name: &str) -> Vec<u8> {
    member(name, EntryType::Regular, b"content")
}

/// A package's files as tar members, each with `prefix` before its name.
fn members_of(root: &Path, prefix: &str) -> Vec<u8> {
    let files = files_in(root).into_iter();
    files.flat_map(|(path, bytes)| member(&format!("{prefix}{}", path.display()), EntryType::Regular, &bytes)).collect()
}

fn compress(tar: &[u8]) -> Vec<u8> {
    zstd::encode_all(tar, 1).unwrap()
}

/// The error from unpacking these bytes, which must leave nothing behind.
fn refusal(bytes: &[u8]) -> Error {
    let folder = tempfile::tempdir().unwrap();
    let archive = folder.path().join("bad.tar.zst");
    fs::write(&archive, bytes).unwrap();
    let error = unpack(&archive, folder.path().join("out")).unwrap_err();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1, "{error}");
    error
}

#[test]
fn a_round_trip_keeps_every_file() {
    let folder = tempfile::tempdir().unwrap();
    for root in [raw_package(folder.path(), ""), embedded_package(folder.path(), "")] {
        let archive = root.with_extension("tar.zst");
        let out = root.with_extension("out");
        let packed = pack(&root, &archive, PackOptions::default()).unwrap();
        let unpacked = unpack(&archive, &out).unwrap();
        assert_eq!(files_in(&out), files_in(&root));
        assert_eq!(unpacked.digest.unwrap(), packed.digest.unwrap());
        assert_eq!(unpack(&archive, &out).unwrap_err().kind(), ErrorKind::AlreadyExists);
    }
}

#[test]
fn the_bytes_depend_only_on_the_files() {
    let folder = tempfile::tempdir().unwrap();
    let root = raw_package(folder.path(), "");
    let [first, second, third] = ["first", "second", "third"].map(|name| folder.path().join(name));
    pack(&root, &first, PackOptions::default()).unwrap();
    fs::File::open(root.join("LICENSE")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    pack(&root, &second, PackOptions::default()).unwrap();
    pack(in_memory(&root), &third, PackOptions::default()).unwrap();
    assert_eq!(fs::read(second).unwrap(), fs::read(&first).unwrap());
    assert_eq!(fs::read(third).unwrap(), fs::read(&first).unwrap());
}

#[test]
fn a_damaged_package_or_a_target_inside_it_is_not_packed() {
    let folder = tempfile::tempdir().unwrap();
    let root = raw_package(folder.path(), "");
    let inside = pack(&root, root.join("self.tar.zst"), PackOptions::default()).unwrap_err();
    assert!(inside.message().contains("is inside the package"));
    fs::write(root.join("LICENSE"), "changed").unwrap();
    assert_eq!(pack(&root, folder.path().join("out"), PackOptions::default()).unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_top_folder_is_removed() {
    for prefix in ["top/", "./", "./top/"] {
        let folder = tempfile::tempdir().unwrap();
        let root = embedded_package(folder.path(), "");
        let archive = folder.path().join("archive");
        fs::write(&archive, compress(&[member(prefix, EntryType::Directory, b""), members_of(&root, prefix)].concat()))
            .unwrap();
        let report = unpack(&archive, folder.path().join("out")).unwrap();
        assert_eq!(files_in(&report.path), files_in(&root), "{prefix}");
    }
}

#[test]
fn members_that_no_package_holds_are_refused() {
    let elsewhere = tempfile::tempdir().unwrap();
    let absolute = elsewhere.path().join("absolute");
    let cases = [
        (file("../beside"), "leaves the target folder"),
        (file("base/../../beside"), "leaves the target folder"),
        (file(absolute.to_str().unwrap()), "leaves the target folder"),
        (member("link", EntryType::Symlink, b""), "is a link"),
        (member("link", EntryType::Link, b""), "is a link"),
        (member("pipe", EntryType::Fifo, b""), "is a special file"),
        ([file("twice"), file("./twice")].concat(), "occurs twice"),
        ([file("both"), file("both/below")].concat(), "is both a file and a folder"),
        ([file("both/below"), file("both")].concat(), "is both a file and a folder"),
        (file("short")[..515].to_vec(), "is cut short"),
        (vec![0; 2 << 20], "over a megabyte of headers or padding"),
    ];
    for (tar, cause) in cases {
        let error = refusal(&compress(&tar));
        assert!(error.message().contains(cause), "{error} lacks {cause:?}");
    }
    assert!(!absolute.exists());
}

#[test]
fn a_changed_file_fails_the_checksum() {
    let folder = tempfile::tempdir().unwrap();
    let root = embedded_package(folder.path(), "");
    fs::write(root.join("LICENSE"), "Not for use.").unwrap();
    let error = refusal(&compress(&members_of(&root, "")));
    assert_eq!(error.code(), Some(RuleCode::ChecksumMismatch));
    assert!(error.message().contains("LICENSE"), "{error}");
}

#[test]
fn a_truncated_or_foreign_file_is_bad_input() {
    let folder = tempfile::tempdir().unwrap();
    let archive = folder.path().join("archive");
    pack(embedded_package(folder.path(), ""), &archive, PackOptions::default()).unwrap();
    let bytes = fs::read(archive).unwrap();
    for bad in [&bytes[..bytes.len() / 2], &bytes[..bytes.len() - 1], b"not an archive"] {
        assert_eq!(refusal(bad).kind(), ErrorKind::InvalidInput);
    }
}
