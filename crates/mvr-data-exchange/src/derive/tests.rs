//! Conversions, samples and merges.

use std::fs;
use std::path::Path;

use arrow_schema::DataType;
use half::f16;
use mvr_data::checksum::sha256;
use mvr_data::{DatasetPackage, RuleCode, TableRole, WriterOptions};

use super::*;
use crate::fixtures::{embedded_package, in_memory, raw_package};

fn base_ids(root: &Path) -> Vec<String> {
    DatasetPackage::open(root).unwrap().base_table().ids().unwrap()
}

#[test]
fn a_conversion_rounds_and_keeps_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let root = embedded_package(folder.path(), "");
    let options = ConvertOptions { dtype: Some(DataType::Float16), ..Default::default() };
    let report = convert(&root, folder.path().join("out"), &options).unwrap();
    // float16 has only even integers above 2048.
    assert_eq!(report.details.largest_error, Some(1.0));
    let package = DatasetPackage::open(&report.path).unwrap();
    assert_eq!(package.base_table().vectors("c").unwrap().as_slice::<f16>().unwrap(), [7.0, 2048.0].map(f16::from_f32));
    assert_eq!(report.rows[&TableRole::ground_truth()], 3);
    assert_eq!(fs::read_to_string(report.path.join("LICENSE")).unwrap(), "Free to use.");
    let source_digest = in_memory(&root).stored_digest().unwrap().unwrap();
    assert_eq!(package.manifest().extensions().unwrap()["mvr-data"]["derived_from"][0], source_digest);
}

#[test]
fn a_sample_has_the_judged_objects_and_those_with_the_lowest_hashes() {
    let folder = tempfile::tempdir().unwrap();
    for root in [raw_package(folder.path(), ""), embedded_package(folder.path(), "")] {
        for (size, seed) in [(1usize, 0u64), (3, 1), (3, 2), (4, 3), (9, 4)] {
            let mut unjudged = vec!["c", "d", "e"];
            unjudged.sort_by_key(|id| sha256(&[&seed.to_be_bytes(), id.as_bytes()].concat()));
            unjudged.truncate(size.saturating_sub(2));
            unjudged.sort_unstable();
            let options = ConvertOptions { sample: Some(size), seed, ..Default::default() };
            let report = convert(&root, root.with_extension(seed.to_string()), &options).unwrap();
            assert_eq!(base_ids(&report.path), [vec!["a", "b"], unjudged].concat());
            assert_eq!(report.warnings.len(), usize::from(size < 2));
        }
    }
}

#[test]
fn a_merge_joins_tables_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let roots = ["2", "1"].map(|prefix| embedded_package(folder.path(), prefix));
    let report = merge(folder.path().join("out"), &roots, &MergeOptions::default()).unwrap();
    assert_eq!(base_ids(&report.path), ["2a", "2b", "2c", "2d", "2e", "1a", "1b", "1c", "1d", "1e"]);
    assert_eq!(report.rows.values().copied().collect::<Vec<_>>(), [10, 2, 6]);
    let vectors = DatasetPackage::open(&report.path).unwrap().base_table().vectors("1b").unwrap();
    assert_eq!(vectors.as_slice::<f32>().unwrap(), [-5.0, 6.0]);
}

#[test]
fn repeated_ids_mixed_kinds_and_damage_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let raw = raw_package(folder.path(), "");
    let embedded = embedded_package(folder.path(), "other");
    let out = folder.path().join("out");
    let repeated = merge(&out, &[&raw, &raw], &MergeOptions::default()).unwrap_err();
    assert_eq!(repeated.code(), Some(RuleCode::IdDuplicate));
    assert!(repeated.message().contains("is already in"));
    let mixed = merge(&out, &[&raw, &embedded], &MergeOptions::default()).unwrap_err();
    assert!(mixed.message().contains("raw is Raw"));
    fs::write(raw.join("LICENSE"), "changed").unwrap();
    assert_eq!(convert(&raw, &out, &ConvertOptions::default()).unwrap_err().code(), Some(RuleCode::ChecksumMismatch));
    assert!(!out.exists());
}

#[test]
fn packages_in_memory_give_the_same_digests() {
    for write_package in [raw_package, embedded_package] {
        let folder = tempfile::tempdir().unwrap();
        let roots = ["1", "2"].map(|prefix| write_package(folder.path(), prefix));
        let readers = roots.each_ref().map(|root| in_memory(root));
        for sample in [None, Some(3)] {
            let options = ConvertOptions { sample, ..Default::default() };
            let from_disk = convert(&roots[0], folder.path().join(format!("disk {sample:?}")), &options).unwrap();
            let from_memory = convert(&readers[0], folder.path().join(format!("memory {sample:?}")), &options).unwrap();
            assert_eq!(from_memory.digest.unwrap(), from_disk.digest.unwrap());
        }
        let from_disk = merge(folder.path().join("disk"), &roots, &MergeOptions::default()).unwrap();
        let from_memory = merge(folder.path().join("memory"), &readers, &MergeOptions::default()).unwrap();
        assert_eq!(from_memory.digest.unwrap(), from_disk.digest.unwrap());
    }
}

#[test]
fn a_merge_that_replaces_keeps_the_last_of_each_object_and_judgment() {
    let folder = tempfile::tempdir().unwrap();
    let update = |name: &str, text: &str, label| {
        let manifest = mvr_data::Manifest::raw("toy").unwrap();
        let package = DatasetPackage::create(folder.path().join(name), manifest, WriterOptions::default()).unwrap();
        package.base_table().append_object("b", &[mvr_data::NewComponent::text("text", text)]).unwrap();
        package.set_aside(crate::fixtures::judgment("q", "b", label, "test")).unwrap();
        package.finish().unwrap();
        folder.path().join(name)
    };
    let sources = [raw_package(folder.path(), ""), update("second", "rye", 3), update("third", "oats", 4)];
    let options = MergeOptions { replace: true, ..Default::default() };
    let merged = DatasetPackage::open(merge(folder.path().join("out"), &sources, &options).unwrap().path).unwrap();
    assert_eq!(merged.base_table().ids().unwrap(), ["a", "c", "d", "e", "b"]);
    assert_eq!(merged.base_table().object("b").unwrap().text().unwrap(), "oats");
    let labels = |split| merged.ground_truth_table().qrels(Some(split)).unwrap()["q"].clone();
    assert_eq!(labels("test"), [("a".into(), 2), ("b".into(), 4)].into());
    assert_eq!(labels("dev"), [("b".into(), 1)].into());
}

#[test]
fn transforming_narrow_queries_does_not_round_wider_objects() {
    use mvr_data::format::TableEncoding;
    use mvr_data::numbers::{Dtype, Shape};
    use mvr_data::{Manifest, Matrix, Vectors};

    let folder = tempfile::tempdir().unwrap();
    let encodings = [Dtype::F32, Dtype::F16].map(|dtype| TableEncoding::plain(Shape { dtype, dimension: 1 }));
    let manifest = Manifest::embedded("mixed", 1, &DataType::Float32, "chamfer").unwrap().with_encodings(&encodings);
    let package = DatasetPackage::create(folder.path().join("mixed"), manifest.unwrap(), Default::default()).unwrap();
    for role in TableRole::OBJECTS {
        package.table(role).append_vectors(&["a"], Vectors::Padded(Matrix::new(&[2049f32], 1).unwrap())).unwrap();
    }
    package.finish().unwrap();

    let options = TransformOptions { roles: vec![TableRole::query()], ..Default::default() };
    let report = transform(&package, folder.path().join("out"), &options, |vectors, out| out.push(vectors)).unwrap();
    let base = DatasetPackage::open(report.path).unwrap().base_table();
    assert_eq!(base.vectors("a").unwrap().as_slice::<f32>().unwrap(), [2049.0]);
}
