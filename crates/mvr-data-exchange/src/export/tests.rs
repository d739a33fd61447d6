//! Each format's files, read back without our importers.

use std::fs;
use std::path::{Path, PathBuf};

use ::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int16Type};
use mvr_data::format::rows::Judgment;
use mvr_data::{DatasetPackage, Doubt, Manifest, NewComponent, RuleCode, TableRole, WriterOptions};

use super::*;
use crate::fixtures::{BASE_VALUES, embedded_package, files_in, in_memory, judgment, raw_package};

fn text(path: PathBuf) -> String {
    fs::read_to_string(path).unwrap()
}

/// Checks an npy file's header, and returns the bytes of its values.
fn npy_values(path: PathBuf, dtype: &str, shape: &str) -> Vec<u8> {
    let bytes = fs::read(path).unwrap();
    assert_eq!(&bytes[..8], b"\x93NUMPY\x01\x00");
    let start = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
    assert_eq!(start % 16, 0);
    let header = str::from_utf8(&bytes[10..start]).unwrap().replace(' ', "").replace(",)", ")").replace(",}", "}");
    assert_eq!(header, format!("{{'descr':'{dtype}','fortran_order':False,'shape':({shape})}}\n"));
    bytes[start..].to_vec()
}

fn read_parquet(path: PathBuf) -> RecordBatch {
    let file = fs::File::open(path).unwrap();
    ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap().next().unwrap().unwrap()
}

/// A Raw package with these judgments, and the objects and queries that they name.
fn package_judging(folder: &Path, judgments: &[Judgment<'_>]) -> PathBuf {
    let root = folder.join("judged");
    let package = DatasetPackage::create(&root, Manifest::raw("toy").unwrap(), WriterOptions::default()).unwrap();
    for judgment in judgments {
        for (role, id) in [(TableRole::query(), judgment.query_id), (TableRole::base(), judgment.object_id)] {
            if package.written_row(role, id.as_bytes()).unwrap().is_none() {
                package.table(role).append_object(id, &[NewComponent::text("text", "words")]).unwrap();
            }
        }
        package.append_judgment(*judgment).unwrap();
    }
    package.finish().unwrap();
    root
}

fn of_split(split: &str) -> ExportOptions {
    ExportOptions { split: Some(split.into()), ..ExportOptions::default() }
}

#[test]
fn beir_has_texts_metadata_and_a_file_for_each_split() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out");
    let report = export(raw_package(folder.path(), ""), &out, ExportFormat::Beir, &ExportOptions::default()).unwrap();
    let corpus = [
        r#"{"_id":"a","title":"Tides","text":"the \"moon\"\npulls","year":1999}"#,
        r#"{"_id":"b","title":"","text":"bread rises"}"#,
        r#"{"_id":"c","title":"","text":"cold rain"}"#,
        r#"{"_id":"d","title":"","text":"dry"}"#,
        r#"{"_id":"e","title":"","text":"east wind"}"#,
    ];
    assert_eq!(text(out.join("corpus.jsonl")), corpus.join("\n") + "\n");
    assert_eq!(text(out.join("queries.jsonl")), "{\"_id\":\"q\",\"text\":\"why tides\"}\n");
    assert_eq!(text(out.join("qrels/test.tsv")), "query-id\tcorpus-id\tscore\nq\ta\t2\nq\tb\t0\n");
    assert_eq!(text(out.join("qrels/dev.tsv")), "query-id\tcorpus-id\tscore\nq\tb\t1\n");
    assert_eq!(report.warnings.len(), 2);
    assert!(report.warnings[0].message.contains("photo") && report.warnings[1].message.contains("note"));
}

#[test]
fn npy_has_flat_vectors_with_lengths_and_ids() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out");
    export(embedded_package(folder.path(), ""), &out, ExportFormat::Npy, &of_split("dev")).unwrap();
    assert_eq!(npy_values(out.join("base.npy"), "<f4", "6,2"), BASE_VALUES.map(f32::to_le_bytes).concat());
    assert_eq!(npy_values(out.join("base_lengths.npy"), "<i8", "5"), [2, 1, 1, 1, 1].map(i64::to_le_bytes).concat());
    assert_eq!(npy_values(out.join("query.npy"), "<f4", "1,2"), [0.25, -1.0].map(f32::to_le_bytes).concat());
    assert_eq!(text(out.join("base_ids.txt")), "a\nb\nc\nd\ne\n");
    assert_eq!(text(out.join("qrels.dev.txt")), "q 0 b 1\n");
    assert!(!out.join("qrels.test.txt").exists());
}

#[test]
fn parquet_has_vectors_payloads_and_the_chosen_split() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("vectors");
    export(embedded_package(folder.path(), ""), &out, ExportFormat::Parquet, &of_split("test")).unwrap();
    let base = read_parquet(out.join("base.parquet"));
    assert_eq!(base["object_id"].as_string::<i32>().iter().flatten().collect::<String>(), "abcde");
    let lists = base["vectors"].as_list::<i64>();
    assert_eq!(lists.value_offsets(), [0, 2, 3, 4, 5, 6]);
    assert_eq!(lists.values().as_fixed_size_list().values().as_primitive::<Float32Type>().values()[..], BASE_VALUES);
    let judged = read_parquet(out.join("ground_truth.parquet"));
    assert_eq!(judged["relevance"].as_primitive::<Int16Type>().values()[..], [2, 0]);

    let out = folder.path().join("texts");
    export(raw_package(folder.path(), ""), &out, ExportFormat::Parquet, &ExportOptions::default()).unwrap();
    let components = read_parquet(out.join("base.parquet"))["components"].as_list::<i32>().value(1);
    let payloads: Vec<_> = components.as_struct()["bytes"].as_binary::<i64>().iter().flatten().collect();
    assert_eq!(payloads, [&b"bread"[..], b"rises", b"\x89PNG"]);
}

#[test]
fn trec_keeps_pools_and_beir_keeps_the_highest_label() {
    let folder = tempfile::tempdir().unwrap();
    let first = judgment("q", "a", 1, "test");
    let pooled = |pool_id, relevance| Judgment { pool_id, relevance, ..first };
    let root = package_judging(folder.path(), &[first, pooled("second", 3), pooled("third", 2)]);
    let trec = export(&root, folder.path().join("trec"), ExportFormat::Qrels, &ExportOptions::default()).unwrap();
    assert_eq!(text(trec.path), "q 0 a 1\nq second a 3\nq third a 2\n");
    let beir = export(&root, folder.path().join("beir"), ExportFormat::Beir, &ExportOptions::default()).unwrap();
    assert_eq!(text(beir.path.join("qrels/test.tsv")), "query-id\tcorpus-id\tscore\nq\ta\t3\n");
    assert!(beir.warnings[0].message.contains("pools of 2 judgments"));
}

#[test]
fn beir_quotes_ids_as_pythons_csv_does() {
    let folder = tempfile::tempdir().unwrap();
    let judgments = [judgment("q", r#""Low"_(album)"#, 1, "test"), judgment(r#"12" single"#, "it's, bare", 2, "test")];
    let report = export(
        package_judging(folder.path(), &judgments),
        folder.path().join("out"),
        ExportFormat::Beir,
        &ExportOptions::default(),
    )
    .unwrap();
    let written = text(report.path.join("qrels/test.tsv"));
    let rows: Vec<Vec<_>> = written.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows, [["q", r#""""Low""_(album)""#, "1"], [r#""12"" single""#, "it's, bare", "2"]]);
}

#[test]
fn what_a_format_cannot_hold_is_refused_and_nothing_is_published() {
    let cases = [
        (ExportFormat::Qrels, judgment("q", "two words", 1, "test")),
        (ExportFormat::Beir, judgment("q", "tab\t\"here\"", 1, "test")),
        (ExportFormat::Beir, judgment("#q", "a", 1, "test")),
        (ExportFormat::Beir, judgment("q", "a", 1, "a/b")),
    ];
    for (format, judgment) in cases {
        let folder = tempfile::tempdir().unwrap();
        let root = package_judging(folder.path(), &[judgment]);
        let error = export(root, folder.path().join("out"), format, &ExportOptions::default()).unwrap_err();
        assert!(error.message().to_lowercase().ends_with("parquet"), "{error}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn only_qrels_are_exported_when_base_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let raw = raw_package(folder.path(), "");
    let embedded = embedded_package(folder.path(), "");
    let out = folder.path().join("out");
    fs::remove_dir_all(raw.join("base")).unwrap();
    fs::remove_dir_all(embedded.join("base")).unwrap();
    for (root, format) in [(&raw, ExportFormat::Beir), (&embedded, ExportFormat::Npy), (&raw, ExportFormat::Parquet)] {
        assert_eq!(
            export(root, &out, format, &ExportOptions::default()).unwrap_err().code(),
            Some(RuleCode::FileMissing)
        );
    }
    let report = export(&embedded, &out, ExportFormat::Qrels, &of_split("test")).unwrap();
    assert_eq!(text(out), "q 0 a 2\nq 0 b 0\n");
    assert!(!report.rows.contains_key(&TableRole::base()));
}

#[test]
fn a_package_in_memory_gives_the_same_files() {
    use ExportFormat::{Beir, Npy, Parquet, Qrels};
    let folder = tempfile::tempdir().unwrap();
    let raw = raw_package(folder.path(), "");
    let embedded = embedded_package(folder.path(), "");
    for (root, format) in [(&raw, Beir), (&raw, Parquet), (&raw, Qrels), (&embedded, Npy), (&embedded, Parquet)] {
        let outputs = tempfile::tempdir().unwrap();
        let from_disk = export(root, outputs.path().join("disk"), format, &of_split("test")).unwrap();
        let from_memory = export(in_memory(root), outputs.path().join("memory"), format, &of_split("test")).unwrap();
        assert_eq!(files_in(&from_memory.path), files_in(&from_disk.path), "{format:?}");
    }
}

#[test]
fn an_object_may_not_lose_all_its_content() {
    let folder = tempfile::tempdir().unwrap();
    let package =
        DatasetPackage::create(folder.path().join("p"), Manifest::raw("toy").unwrap(), Default::default()).unwrap();
    package.base_table().append_object("a", &[NewComponent::bytes("scan", b"GIF89a")]).unwrap();
    package.finish().unwrap();
    let error = export(&package, folder.path().join("out"), ExportFormat::Beir, &ExportOptions::default()).unwrap_err();
    assert_eq!(error.doubts()[0].doubt(), Some(Doubt::ContentLost));
    assert!(!folder.path().join("out").exists());
}
