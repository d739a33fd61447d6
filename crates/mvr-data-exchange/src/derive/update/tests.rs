//! What an update keeps of the earlier package, and what it must not.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use arrow_schema::DataType;
use mvr_data::{Compression, DatasetPackage, Manifest, Matrix, NewComponent, Vectors, WriterOptions};

use crate::fixtures::files_in;
use crate::{ConvertOptions, MergeOptions, convert, merge};

const DIMENSION: usize = 64;
const SHARD_BYTES: u64 = 20_000;

/// No other object has these values.
fn vector_of(number: usize) -> Vec<f32> {
    (0..DIMENSION).map(|at| (number * DIMENSION + at) as f32 + 0.37).collect()
}

fn text_of(number: usize) -> String {
    format!("<the text of {number}>").repeat(10)
}

fn embedded(root: PathBuf, numbers: Range<usize>, writer: WriterOptions) -> PathBuf {
    let manifest = Manifest::embedded("daily", DIMENSION, &DataType::Float32, "chamfer").unwrap();
    let package = DatasetPackage::create(&root, manifest, writer.with_shard_bytes(SHARD_BYTES)).unwrap();
    for number in numbers {
        let values = vector_of(number);
        let vectors = Vectors::Padded(Matrix::new(&values, DIMENSION).unwrap());
        package.base_table().append_vectors(&[format!("object-{number}-")], vectors).unwrap();
    }
    package.finish().unwrap();
    root
}

fn raw(root: PathBuf, numbers: Range<usize>, writer: WriterOptions) -> PathBuf {
    let package = DatasetPackage::create(&root, Manifest::raw("daily").unwrap(), writer.with_shard_bytes(SHARD_BYTES));
    let package = package.unwrap();
    for number in numbers {
        let text = text_of(number);
        package.base_table().append_object(&format!("object-{number}-"), &[NewComponent::text("text", &text)]).unwrap();
    }
    package.finish().unwrap();
    root
}

/// The contents of the files in one of a package's folders.
fn contents(root: &Path, folder: &str) -> BTreeSet<Vec<u8>> {
    files_in(&root.join(folder)).into_values().collect()
}

fn has_bytes(root: &Path, wanted: &[u8]) -> bool {
    files_in(root).values().any(|file| file.windows(wanted.len()).any(|bytes| bytes == wanted))
}

fn without(source: &Path, number: usize, writer: WriterOptions) -> PathBuf {
    let list = source.with_extension("txt");
    fs::write(&list, format!("object-{number}-\n")).unwrap();
    let options = ConvertOptions { drop_ids: Some(list), writer, ..Default::default() };
    convert(source, source.with_extension("without"), &options).unwrap().path
}

#[test]
fn an_addition_keeps_every_full_shard_however_it_is_compressed() {
    for compression in [Compression::None, Compression::Zstd] {
        let folder = tempfile::tempdir().unwrap();
        let old = embedded(folder.path().join("old"), 0..1000, WriterOptions::default().with_compression(compression));
        let more = embedded(folder.path().join("more"), 1000..1010, WriterOptions::default());
        let new = merge(folder.path().join("new"), &[&old, &more], &MergeOptions::default()).unwrap().path;
        let before = contents(&old, "base");
        assert!(before.len() > 10 && before.difference(&contents(&new, "base")).count() <= 1);

        fs::remove_dir_all(old).unwrap();
        mvr_data::Checksum::verify(&new).unwrap();
        let base = DatasetPackage::open(new).unwrap().base_table();
        for number in 0..1010 {
            assert_eq!(
                base.vectors(&format!("object-{number}-")).unwrap().as_slice::<f32>().unwrap(),
                vector_of(number)
            );
        }
    }
}

#[test]
fn a_deletion_rewrites_its_own_shard_and_leaves_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let old = embedded(folder.path().join("old"), 0..1000, WriterOptions::default());
    let files_before = files_in(&old);
    let new = without(&old, 500, WriterOptions::default());
    assert_eq!(contents(&new, "base").difference(&contents(&old, "base")).count(), 1);
    let values = Vec::from_iter(vector_of(500).into_iter().flat_map(f32::to_le_bytes));
    for trace in [&values[..], b"object-500-"] {
        assert!(has_bytes(&old, trace) && !has_bytes(&new, trace));
    }
    assert_eq!(files_in(&old), files_before);
}

#[test]
fn a_deleted_text_is_gone_whether_it_was_packed_or_loose() {
    for (is_packed, payloads) in [(true, "assets/packs"), (false, "assets/sha256")] {
        let folder = tempfile::tempdir().unwrap();
        let writer = WriterOptions::default().with_pack_payloads(is_packed);
        let old = raw(folder.path().join("old"), 0..600, writer);
        let new = without(&old, 300, writer);
        assert_eq!(contents(&old, payloads).difference(&contents(&new, payloads)).count(), 1);
        assert!(has_bytes(&old, b"<the text of 300>") && !has_bytes(&new, b"<the text of 300>"));
        let base = DatasetPackage::open(new).unwrap().base_table();
        for number in (0..600).filter(|&number| number != 300) {
            assert_eq!(base.object(&format!("object-{number}-")).unwrap().text().unwrap(), text_of(number));
        }
    }
}

#[test]
fn a_hundred_updates_leave_few_more_files_than_a_fresh_package_has() {
    let writer = WriterOptions::default().with_pack_payloads(true);
    for (write, folders) in [(embedded as fn(_, _, _) -> _, &["base"][..]), (raw, &["base", "assets/packs"])] {
        let folder = tempfile::tempdir().unwrap();
        let mut latest = write(folder.path().join("start"), 0..500, writer);
        for day in 0..100 {
            let more = write(folder.path().join(format!("more {day}")), 500 + 5 * day..505 + 5 * day, writer);
            latest =
                merge(folder.path().join(day.to_string()), &[latest, more], &MergeOptions::default()).unwrap().path;
        }
        let fresh = write(folder.path().join("fresh"), 0..1000, writer);
        for name in folders {
            let [updated, fresh] = [&latest, &fresh].map(|root| contents(root, name).len());
            assert!(updated <= 2 * fresh + 4, "{name}: {updated} files for {fresh}");
        }
        let [updated, fresh] =
            [latest, fresh].map(|root| DatasetPackage::open(root).unwrap().base_table().ids().unwrap());
        assert_eq!(updated, fresh);
    }
}
