//! Samples of queries and objects, and the judgments that belong to them.

use std::path::{Path, PathBuf};

use mvr_data::checksum::sha256;
use mvr_data::{DatasetPackage, Doubt, Manifest, NewComponent, Notice, Provenance, Result, WriterOptions};
use serde_json::json;

use super::*;
use crate::fixtures::judgment;
use crate::import::fixtures::assert_doubted;

/// Objects `1` to `6`, and the queries `1`, `x`, `y` and `z`, of which `z` is unjudged.
fn collection(folder: &Path) -> PathBuf {
    let package =
        DatasetPackage::create(folder.join("all"), Manifest::raw("toy").unwrap(), WriterOptions::default()).unwrap();
    for (table, ids) in [(package.base_table(), "123456"), (package.query_table(), "1xyz")] {
        for id in ids.chars().map(String::from) {
            table.append_object(&id, &[NewComponent::text("text", &id)]).unwrap();
        }
    }
    for (query, object, split) in [("1", "1", "test"), ("x", "2", "test"), ("x", "3", "dev"), ("y", "4", "dev")] {
        package.append_judgment(judgment(query, object, 1, split)).unwrap();
    }
    package.set_aside(judgment("x", "?", 1, "test")).unwrap();
    package.set_aside(judgment("?", "5", 1, "dev")).unwrap();
    package.finish().unwrap();
    folder.join("all")
}

#[derive(Debug)]
struct Kept {
    /// The objects, the queries and the judged pairs.
    outline: String,
    warnings: Vec<String>,
    record: serde_json::Value,
}

/// `list` is the text of the file `list`, which `change` may name.
fn kept(list: &str, change: impl FnOnce(&mut ConvertOptions, String)) -> Result<Kept> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("list");
    std::fs::write(&path, list).unwrap();
    let mut options = ConvertOptions::default();
    change(&mut options, path.display().to_string());
    let report = convert(collection(folder.path()), folder.path().join("out"), &options)?;
    let package = DatasetPackage::open(&report.path)?;
    let mut pairs = Vec::new();
    package.reader()?.visit_judgments(|judgment| {
        pairs.push(format!("{}{}", judgment.query_id, judgment.object_id));
        Ok(())
    })?;
    let outline =
        [package.base_table().ids()?.concat(), package.query_table().ids()?.concat(), pairs.join(" ")].join(" / ");
    Ok(Kept {
        outline,
        warnings: report.warnings.iter().map(Notice::to_string).collect(),
        record: json!(Provenance::of(package.manifest()).sample),
    })
}

#[test]
fn a_split_keeps_its_queries_and_judgments_and_a_sample_their_objects() {
    let sample = kept("", |options, _| {
        options.split = Some("test".into());
        options.sample = Some(2);
    });
    let sample = sample.unwrap();
    assert_eq!(sample.outline, "12 / 1x / 11 x2 x?");
    assert_eq!(sample.record, json!([{"split": "test", "objects": 2, "seed": 0}]));
    let unknown = kept("", |options, _| options.split = Some("train".into()));
    assert!(unknown.err().unwrap().message().contains("there is no split"));
    assert_eq!(kept("", |_, _| {}).unwrap().record, json!([]));
}

#[test]
fn a_draw_of_queries_takes_the_judged_ones_with_the_lowest_hashes() {
    for seed in 0..8u64 {
        let first = ["1", "x", "y"].into_iter().min_by_key(|id| sha256(&[&seed.to_be_bytes(), id.as_bytes()].concat()));
        let expected = match first.unwrap() {
            "1" => "1 / 1 / 11",
            "x" => "23 / x / x2 x3 x?",
            _ => "4 / y / y4",
        };
        let sample = kept("", |options, _| {
            *options = ConvertOptions { queries: Some(1), sample: Some(0), seed, ..Default::default() }
        });
        assert_eq!(sample.unwrap().outline, expected);
    }
    assert_doubted(kept("", |options, _| options.queries = Some(0)), Doubt::TableEmpty, &["query"]);
    assert_eq!(kept("", |options, _| options.queries = Some(9)).unwrap().outline, "123456 / 1xyz / 11 x2 x3 y4 x?");
}

#[test]
fn a_list_names_objects_unless_its_ids_or_its_prefix_say_otherwise() {
    for (list, prefix, outline, warning) in [
        ("1\r\n2\r\n6", "", "126 / 1xyz / 11 x2", "relevant judgments left out"),
        ("1\nx\n", "", "123456 / 1x / 11 x2 x3 x?", ""),
        ("2\nx\n", "", "2 / x / x2", "relevant judgments left out"),
        ("1\n", "base=", "1 / 1xyz / 11", "relevant judgments left out"),
        ("1\n", "query=", "123456 / 1 / 11", ""),
    ] {
        let sample = kept(list, |options, path| options.keep_ids = Some(format!("{prefix}{path}").into())).unwrap();
        assert_eq!(sample.outline, outline);
        assert!(sample.warnings.concat().contains(warning), "{:?}", sample.warnings);
        assert_eq!(sample.warnings.is_empty(), warning.is_empty());
    }
    let either = kept("1\n", |options, path| options.keep_ids = Some(path.into()));
    assert_doubted(either, Doubt::IdsAmbiguous, &["base=", "query="]);
}

#[test]
fn an_unknown_id_cannot_be_kept_and_is_a_doubt_if_dropped() {
    let error = kept("2\n7\n", |options, path| options.keep_ids = Some(path.into())).err().unwrap();
    assert!(error.message().contains(r#"has 1 ID ("7") that the package lacks"#), "{error}");
    assert_doubted(kept("6\n7\n", |options, path| options.drop_ids = Some(path.into())), Doubt::IdsUnknown, &["\"7\""]);
    let sample = kept("6\n7\ny\n", |options, path| {
        options.drop_ids = Some(path.into());
        options.writer = options.writer.allowing(Doubt::IdsUnknown);
    })
    .unwrap();
    assert_eq!(sample.outline, "12345 / 1xz / 11 x2 x3 x? ?5");
    assert!(sample.warnings[0].contains(r#"("7")"#));
    assert!(
        kept("", |options, path| options.keep_ids = Some(path.into())).err().unwrap().message().contains("is empty")
    );
}

#[test]
fn a_list_that_drops_nothing_is_a_doubt_that_can_be_allowed() {
    for (list, doubt) in [("", Doubt::TableEmpty), ("7\n", Doubt::IdsUnknown)] {
        assert_doubted(kept(list, |options, path| options.drop_ids = Some(path.into())), doubt, &["list"]);
        let allowed = kept(list, |options, path| {
            options.drop_ids = Some(path.into());
            options.writer = options.writer.allowing(doubt);
        });
        assert_eq!(allowed.unwrap().outline, kept("", |_, _| {}).unwrap().outline);
    }
}

#[test]
fn a_query_is_not_dropped_in_place_of_the_object_with_its_id() {
    let dropped = kept("1\nx\n", |options, path| options.drop_ids = Some(path.into()));
    assert_doubted(dropped, Doubt::IdsAmbiguous, &["base=", "query="]);
}

#[test]
fn a_lists_header_is_no_id_but_a_mistyped_first_id_is_no_header() {
    let dropped = |list| kept(list, |options, path| options.drop_ids = Some(path.into()));
    for list in ["doc_id\n5\n6\n", "\"value\"\n\"5\"\n\"6\"\n", ",0\n0,5\n1,6\n"] {
        assert_eq!(dropped(list).unwrap().outline, dropped("5\n6\n").unwrap().outline);
    }
    assert_doubted(dropped("four\n5\n6\n"), Doubt::IdsUnknown, &["\"four\""]);
}
