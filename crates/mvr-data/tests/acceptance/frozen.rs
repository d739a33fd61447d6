//! Packages that version 1.0.0 of the format wrote. They are never written again.

use mvr_data::half::f16;
use mvr_data::storage::PackageFiles;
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

/// The vectors of the object `a`, which is "Tides low tide", as the fixtures' encoder made them.
const TIDES: [[f32; 8]; 3] =
    [[5., -3., -3., -2., -1., 0., 1., 2.], [-3., -2., -3., -2., -1., 0., 1., 2.], [4., -1., -3., -2., -1., 0., 1., 2.]];

#[test]
fn indexed_packages_open_whole() {
    for package in opened("raw-indexed", "7751759b7bb2d0fc") {
        assert!(package.reader().unwrap().has_index().unwrap());
        assert_eq!(package.base_table().object("é b").unwrap().text().unwrap(), "low tide");
        check_judgments(&package);
    }
    for package in opened("embedded-indexed", "847b894180cdf1f4") {
        assert!(package.reader().unwrap().has_index().unwrap());
        assert_eq!(package.base_table().vectors("a").unwrap().as_slice::<f32>().unwrap(), TIDES.as_flattened());
        check_tokens(&package);
    }
}

fn check_tokens(package: &DatasetPackage) {
    let tokens = package.base_table().tokens("a").unwrap().unwrap();
    assert_eq!(tokens.tokens.unwrap(), ["Tides", "low", "tide"]);
    assert_eq!(tokens.token_ids.unwrap(), [5, 3, 4]);
    check_judgments(package);
}

#[test]
fn quantised_packages_open_whole_and_decoded() {
    for package in opened("embedded-int8", "e27b842ca98f1bb2") {
        let decoded = package.base_table().vectors("a").unwrap();
        let pairs = decoded.as_slice::<f32>().unwrap().iter().zip(TIDES.as_flattened());
        // The largest value is 7, so half a step is 7 / 127 / 2.
        assert_eq!(pairs.filter(|(decoded, value)| (*decoded - *value).abs() < 0.028).count(), 24);
        assert_eq!(package.base_table().stored_vectors("a").unwrap().as_slice::<i8>().unwrap()[0], 91);
        check_tokens(&package);
    }
    for package in opened("embedded-signs", "95e8d19053d274bb") {
        let decoded = package.base_table().vectors("a").unwrap();
        let signs: Vec<_> = decoded.as_slice::<f32>().unwrap().iter().map(|value| value.signum()).collect();
        assert_eq!(signs, TIDES.map(|vector| vector.map(|value| if value > 0.0 { 1.0 } else { -1.0 })).as_flattened());
        let codes = package.base_table().stored_vectors("a").unwrap();
        assert_eq!(codes.as_slice::<u8>().unwrap(), [0b1000_0011, 0b0000_0011, 0b1000_0011]);
        check_tokens(&package);
    }
}
