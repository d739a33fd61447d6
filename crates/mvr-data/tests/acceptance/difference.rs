//! `diff`, and what `validate` says of two packages.

use std::path::{Path, PathBuf};

use mvr_data::arrow_schema::DataType;
use mvr_data::{
    Compression, DataReader, DatasetPackage, JudgmentOptions, Manifest, Matrix, NewComponent, Qrels, RuleCode,
    TableRole, Tokens, ValidateOptions, Vectors, WriterOptions, diff, validate,
};

use crate::{frozen_package, local_copy};

fn texts(root: PathBuf, objects: &[(&str, &str)], labels: &[(&str, i16)], options: WriterOptions) -> PathBuf {
    let package = DatasetPackage::create(&root, Manifest::raw("notes").unwrap(), options).unwrap();
    for (id, text) in objects {
        package.base_table().append_object(id, &[NewComponent::text("text", text)]).unwrap();
    }
    package.query_table().append_object("q", &[NewComponent::text("text", "why")]).unwrap();
    let qrels = Qrels::from([("q".into(), labels.iter().map(|&(id, label)| (id.into(), label)).collect())]);
    package.ground_truth_table().append_judgments(&qrels, JudgmentOptions::default()).unwrap();
    package.finish().unwrap();
    root
}

fn errors_against(root: &Path, other: &Path) -> Vec<(RuleCode, u64)> {
    let report =
        validate(root, &ValidateOptions::default().with_against(Some(DataReader::open(other).unwrap()))).unwrap();
    assert_eq!(report.valid, report.issues.is_empty());
    report.issues.iter().map(|issue| (issue.code, issue.count)).collect()
}

#[test]
fn storage_and_order_make_no_difference() {
    let folder = tempfile::tempdir().unwrap();
    let packed =
        WriterOptions::default().with_pack_payloads(true).with_compression(Compression::Zstd).with_shard_bytes(1);
    let first = texts(folder.path().join("1"), &[("a", "x"), ("b", "y")], &[("a", 1)], WriterOptions::default());
    let second = texts(folder.path().join("2"), &[("b", "y"), ("a", "x")], &[("a", 1)], packed);
    assert!(diff(&first, &second).unwrap().same);
    assert_eq!(errors_against(&first, &second), []);
}

#[test]
fn rows_are_added_removed_or_changed() {
    let folder = tempfile::tempdir().unwrap();
    let options = WriterOptions::default();
    let first = texts(folder.path().join("1"), &[("a", "x"), ("b", "y"), ("c", "z")], &[("a", 1), ("c", 1)], options);
    let second = texts(folder.path().join("2"), &[("a", "x"), ("b", "Y"), ("d", "z")], &[("a", 2), ("b", 0)], options);
    let difference = diff(&first, &second).unwrap();
    assert!(!difference.same && difference.manifest.is_empty());
    let examples = |role| {
        let examples = &difference.tables[&role].examples;
        [&examples.added, &examples.removed, &examples.changed].map(|keys| keys.join(","))
    };
    assert_eq!(examples(TableRole::base()), ["d", "c", "b"]);
    assert_eq!(examples(TableRole::query()), ["", "", ""]);
    assert_eq!(examples(TableRole::ground_truth()), ["q b test default", "q c test default", "q a test default"]);
}

#[test]
fn validation_fails_for_other_texts_and_judgments_under_the_same_ids() {
    let folder = tempfile::tempdir().unwrap();
    let options = WriterOptions::default();
    let first = texts(folder.path().join("1"), &[("a", "x"), ("b", "y")], &[("a", 1)], options);
    let edited = texts(folder.path().join("2"), &[("a", "x"), ("b", "Y")], &[("a", 1)], options);
    let rejudged = texts(folder.path().join("3"), &[("a", "x"), ("b", "y")], &[("a", 2), ("b", 0)], options);
    assert_eq!(errors_against(&first, &edited), [(RuleCode::SourceDiffers, 1)]);
    assert_eq!(errors_against(&first, &rejudged), [(RuleCode::JudgmentsDiffer, 2)]);
}

#[test]
fn vectors_are_compared_by_value_and_with_their_tokens() {
    // These hold the same numbers as float32 and as int8.
    let difference = diff(frozen_package("embedded-plain"), frozen_package("embedded-zstd")).unwrap();
    assert!(difference.manifest.contains(&"vector".into()));
    assert!(difference.tables.values().all(|table| table.added + table.removed + table.changed == 0));

    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, value: f32, token: &str| {
        let manifest = Manifest::embedded("toy", 1, &DataType::Float32, "chamfer").unwrap();
        let package = DatasetPackage::create(folder.path().join(name), manifest, WriterOptions::default()).unwrap();
        let mut tokens = Tokens::default();
        tokens.tokens = Some(vec![token.into()]);
        let values = [value];
        let vectors = Vectors::Padded(Matrix::new(&values, 1).unwrap());
        package.base_table().append_vectors_with_tokens(&["a"], vectors, &[tokens]).unwrap();
        package.finish().unwrap();
        package
    };
    let first = write("first", 1.0, "tide");
    for other in [write("value", 1f32.next_up(), "tide"), write("token", 1.0, "moon")] {
        assert_eq!(diff(&first, &other).unwrap().tables[&TableRole::base()].changed, 1);
    }
}

#[test]
fn a_damaged_payload_is_not_called_the_same() {
    let copy = local_copy("raw-loose");
    let payload =
        DatasetPackage::open(copy.path()).unwrap().base_table().components("c").unwrap().remove(0).payload_uri;
    std::fs::write(copy.path().join(payload), "other bytes").unwrap();
    let error = diff(frozen_package("raw-loose"), copy.path()).unwrap_err();
    assert_eq!(error.code(), Some(RuleCode::ChecksumMismatch));
}
