//! What a conversion does to each table, and what it reports.

use std::path::{Path, PathBuf};

use arrow_schema::DataType;
use mvr_data::format::Quantization;
use mvr_data::{DataReader, DatasetPackage, Manifest, Matrix, Provenance, TableRole, Tokens, Vectors};

use crate::fixtures::{files_in, raw_package};
use crate::{ConvertOptions, MergeOptions, convert, merge};

/// Writes twelve objects of two vectors of dimension 8, with token IDs, and perhaps a query.
///
/// Object N scores N for the query. The signs of all are equal, so they tie as `binary`, and the highest IDs win.
fn ladder(folder: &Path, prefix: &str, has_query: bool) -> PathBuf {
    let root = folder.join(format!("{prefix}ladder"));
    let manifest = Manifest::embedded("toy", 8, &DataType::Float16, "chamfer").unwrap();
    let package = DatasetPackage::create(&root, manifest, Default::default()).unwrap();
    let mut tokens = Tokens::default();
    tokens.token_ids = Some(vec![1, 2]);
    for (id, score) in ('a'..='l').rev().zip(1..) {
        let values = [[score as f32; 8], [0.5; 8]].concat();
        let vectors = Vectors::Padded(Matrix::new(&values, 8).unwrap());
        let ids = [format!("{prefix}{id}")];
        package.base_table().append_vectors_with_tokens(&ids, vectors, std::slice::from_ref(&tokens)).unwrap();
    }
    if has_query {
        package.query_table().append_vectors(&["q"], Vectors::Padded(Matrix::new(&[0.125f32; 8], 8).unwrap())).unwrap();
    }
    package.finish().unwrap();
    root
}

fn quantizing(quantization: Quantization) -> ConvertOptions {
    ConvertOptions { quantize: Some(quantization), ..Default::default() }
}

#[test]
fn quantising_leaves_the_queries_as_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let root = ladder(folder.path(), "", true);
    for &quantization in Quantization::ALL {
        let out = convert(&root, folder.path().join(quantization.name()), &quantizing(quantization)).unwrap().path;
        assert_eq!(files_in(&out.join("query")), files_in(&root.join("query")));
        assert_eq!(DataReader::open(&out).unwrap().contents().requires(), [quantization.feature()]);
    }
}

#[test]
fn a_package_has_version_1_where_that_can_describe_it_and_merges_all_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let version = |root: &Path| DataReader::open(root).unwrap().manifest().format_version().to_owned();
    let signs = [("x", false), ("y", true)].map(|(prefix, has_query)| {
        let source = ladder(folder.path(), prefix, has_query);
        convert(source, folder.path().join(prefix), &quantizing(Quantization::Binary)).unwrap().path
    });
    assert_eq!(signs.each_ref().map(|root| version(root)), ["1.0.0", "2.0.0"]);
    let merged = merge(folder.path().join("merged"), &signs, &MergeOptions::default()).unwrap().path;
    assert_eq!(files_in(&merged.join("query")), files_in(&signs[1].join("query")));

    let shortened = ConvertOptions { dimensions: Some(4), ..Default::default() };
    assert_eq!(version(&convert(&merged, folder.path().join("short"), &shortened).unwrap().path), "1.0.0");
}

#[test]
fn the_share_that_is_kept_is_of_the_kept_objects_and_is_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let root = ladder(folder.path(), "", true);
    let share_of = |name: &str, source: &Path, options: ConvertOptions| {
        let report = convert(source, folder.path().join(name), &options).unwrap();
        let recorded = Provenance::of(DataReader::open(&report.path).unwrap().manifest()).top_10_kept;
        (report.details.top_10_kept.map(|kept| kept.share), serde_json::json!(recorded))
    };
    let recorded = serde_json::json!([{"share": 0.8, "queries": 1}]);
    assert_eq!(share_of("signs", &root, quantizing(Quantization::Binary)), (Some(0.8), recorded.clone()));
    assert_eq!(
        share_of("few", &root, ConvertOptions { sample: Some(9), ..quantizing(Quantization::Binary) }).0,
        Some(1.0)
    );
    let widened = ConvertOptions { dtype: Some(DataType::Float32), ..Default::default() };
    assert_eq!(share_of("wide", &folder.path().join("signs"), widened), (None, recorded));
    assert_eq!(share_of("unasked", &ladder(folder.path(), "x", false), quantizing(Quantization::Binary)).0, None);
}

#[test]
fn the_bytes_are_those_of_the_files() {
    let folder = tempfile::tempdir().unwrap();
    let root = ladder(folder.path(), "", true);
    let report = convert(&root, folder.path().join("out"), &quantizing(Quantization::Residual)).unwrap();
    let bytes = |path: PathBuf| files_in(&path).values().map(|bytes| bytes.len() as u64).sum::<u64>();
    let (before, after) = (report.details.bytes_before.unwrap(), report.details.bytes_after);
    assert_eq!((before.total, before.vectors), (bytes(root.clone()), bytes(root.join("base"))));
    let [total, base, codebook, tokens] =
        ["", "base", "extras/codebook/base.codebook.arrow", "extras/tokens"].map(|path| bytes(report.path.join(path)));
    assert_eq!((after.total, after.vectors, after.tokens, after.indexes), (total, base + codebook, tokens, 0));
}

#[test]
fn tokens_are_dropped_on_request_and_the_codes_are_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let root = ladder(folder.path(), "", true);
    for (name, options) in [("copy", ConvertOptions::default()), ("codes", quantizing(Quantization::Residual))] {
        let [with, without] = [false, true].map(|drop_tokens| {
            let out = folder.path().join(format!("{name} {drop_tokens}"));
            convert(&root, out, &ConvertOptions { drop_tokens, ..options.clone() }).unwrap().path
        });
        assert!(DataReader::open(&with).unwrap().has_tokens(TableRole::base()).unwrap());
        assert!(!without.join("extras/tokens").exists());
        assert_eq!(files_in(&with.join("base")), files_in(&without.join("base")));
    }
}

#[test]
fn options_without_an_effect_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (embedded, raw) = (ladder(folder.path(), "", true), raw_package(folder.path(), ""));
    for (source, options, cause) in [
        (&embedded, ConvertOptions { bits: Some(2), ..quantizing(Quantization::Int8) }, "--bits has no effect"),
        (&embedded, ConvertOptions { bits: Some(3), ..quantizing(Quantization::Residual) }, "must be 1, 2 or 4"),
        (&embedded, ConvertOptions { pool_factor: 0.5, ..Default::default() }, "from 1 up"),
        (&raw, ConvertOptions { pool_factor: 2.0, ..Default::default() }, "no vectors"),
        (&raw, ConvertOptions { drop_tokens: true, ..Default::default() }, "no vectors"),
    ] {
        let error = convert(source, folder.path().join("out"), &options).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
