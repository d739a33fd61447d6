//! Small input files for the tests of imports, judgments and runs.

use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use mvr_data::{Doubt, Notice, Result, TableRole};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::import::report::ImportReport;

/// A folder for one test's files.
pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// A path where nothing is yet.
    pub(crate) fn out(&self) -> PathBuf {
        (0..).map(|number| self.path(&format!("out{number}"))).find(|path| !path.exists()).unwrap()
    }
}

/// Requires the call to have failed with a message that holds each of `words`.
#[track_caller]
pub(crate) fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

/// Requires one of the warnings to hold each of `words`.
#[track_caller]
pub(crate) fn assert_warned(warnings: &[Notice], words: &[&str]) {
    let has_words = |warning: &Notice| words.iter().all(|word| warning.to_string().contains(word));
    assert!(warnings.iter().any(has_words), "{warnings:?}");
}

/// Requires the call to have stopped for this doubt, with a message that holds each of `words`.
#[track_caller]
pub(crate) fn assert_doubted<T: std::fmt::Debug>(result: Result<T>, doubt: Doubt, words: &[&str]) {
    let error = result.unwrap_err();
    let of_code: Vec<_> = error.doubts().iter().filter(|notice| notice.doubt() == Some(doubt)).cloned().collect();
    assert!(!of_code.is_empty(), "{error}");
    assert_warned(&of_code, words);
}

/// Each Raw object as `id=text`, where the text includes the title.
pub(crate) fn texts_in(report: &ImportReport, role: TableRole) -> Vec<String> {
    let table = mvr_data::DatasetPackage::open(&report.path).unwrap().table(role);
    let describe = |id: String| format!("{id}={}", table.object(&id).unwrap().text().unwrap().trim());
    table.ids().unwrap().into_iter().map(describe).collect()
}

pub(crate) fn strings(values: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(values.to_vec()))
}

pub(crate) fn parquet(batch: &RecordBatch, compression: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

pub(crate) fn parquet_of<const N: usize>(columns: [(&str, ArrayRef); N]) -> Vec<u8> {
    parquet(&RecordBatch::try_from_iter(columns).unwrap(), Compression::SNAPPY)
}

pub(crate) fn zip_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// The bytes under each compression, with its extension.
pub(crate) fn compressed(bytes: &[u8]) -> [(&'static str, Vec<u8>); 4] {
    fn all(mut encoder: impl std::io::Read) -> Vec<u8> {
        let mut bytes = Vec::new();
        encoder.read_to_end(&mut bytes).unwrap();
        bytes
    }
    [
        ("gz", all(flate2::read::GzEncoder::new(bytes, Default::default()))),
        ("bz2", all(bzip2::read::BzEncoder::new(bytes, Default::default()))),
        ("xz", all(liblzma::read::XzEncoder::new(bytes, 1))),
        ("zst", zstd::encode_all(bytes, 1).unwrap()),
    ]
}
