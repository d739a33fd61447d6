//! Packages that version 1.0.0 of the format wrote. They are never written again.

use mvr_data::half::f16;
use mvr_data::internal::storage::PackageFiles;
use mvr_data::{Checksum, DatasetPackage, Element, PackageSource, Qrels, ValidateOptions, validate};

use crate::{frozen_package, in_memory};

/// The package, checked and opened, from its folder and from a copy in memory.
fn opened(name: &str, digest: &str) -> [DatasetPackage; 2] {
    let root = frozen_package(name);
    let in_memory = in_memory(&root);
    for files in [&PackageFiles::local(&root).unwrap(), &in_memory] {
        assert!(Checksum::verify(files).unwrap().starts_with(digest));
        assert!(validate(files, &ValidateOptions::default().with_detail(true)).unwrap().valid);
    }
    [DatasetPackage::open(root).unwrap(), (&in_memory).to_reader().unwrap().into()]
}

fn check_judgments(package: &DatasetPackage) {
    let qrels = |split| package.ground_truth_table().qrels(Some(split)).unwrap();
    assert_eq!(qrels("test"), Qrels::from([("q".into(), [("a".into(), 2), ("é b".into(), 0)].into())]));
    assert_eq!(qrels("dev"), Qrels::from([("q".into(), [("c".into(), 1)].into())]));
}

fn check_vectors<T: Element + Into<f64>>(package: &DatasetPackage) {
    let values = |table: mvr_data::DataTable, id| -> Vec<f64> {
        table.vectors(id).unwrap().as_slice::<T>().unwrap().iter().map(|&value| value.into()).collect()
    };
    assert_eq!(package.base_table().ids().unwrap(), ["a", "é b", "c"]);
    assert_eq!(values(package.base_table(), "a"), [1., 2.]);
    assert_eq!(values(package.base_table(), "é b"), [3., 4., 5., 6.]);
    assert_eq!(values(package.base_table(), "c"), [7., 8., 9., 10., 11., 12.]);
    assert_eq!(values(package.query_table(), "q"), [1., 0., 0., -1.]);
    check_judgments(package);
}

#[test]
fn embedded_packages_open_whole() {
    for package in opened("embedded-plain", "0644e60e414402ca") {
        check_vectors::<f32>(&package);
    }
    for package in opened("embedded-lz4", "a31e3122f0e87b37") {
        check_vectors::<f16>(&package);
    }
    for package in opened("embedded-zstd", "df77155afba8e3b8") {
        check_vectors::<i8>(&package);
    }
}

#[test]
fn raw_packages_open_whole() {
    for package in
        [opened("raw-loose", "9360448b87c20ebb"), opened("raw-packed", "6035c63b91c87e19")].into_iter().flatten()
    {
        let base = package.base_table();
        assert_eq!(["a", "é b"].map(|id| base.object(id).unwrap().text().unwrap()), ["Tides low tide", "low tide"]);
        assert!(base.components("c").unwrap()[0].read().unwrap().starts_with(b"GIF8"));
        assert_eq!(package.query_table().object("q").unwrap().text().unwrap(), "tide");
        check_judgments(&package);
    }
}

#[test]
fn set_aside_judgments_still_count() {
    for package in opened("raw-set-aside", "23def6893f21b02c") {
        let table = package.ground_truth_table();
        assert_eq!(table.len().unwrap(), 1);
        assert_eq!(table.qrels(None).unwrap()["q"], [("a".into(), 1), ("absent".into(), 2)].into());
    }
}
