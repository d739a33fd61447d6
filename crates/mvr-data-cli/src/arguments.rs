//! Flags that several commands share.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use mvr_data::arrow_schema::DataType;
use mvr_data::{Allow, Compression, Doubt, Result, VectorDtypes, WriterOptions};
use mvr_data_exchange::parse_labels;
use mvr_data_exchange::{ImportOptions, QrelsFile, QrelsOptions, Quoting};

pub(crate) fn parse_dtype(name: &str) -> Result<DataType> {
    VectorDtypes::parse(name)
}

#[derive(Args)]
pub(crate) struct AllowFlag {
    /// Go on in spite of the doubt with this code, which ends its message. Repeat it for more
    #[arg(long, value_name = "CODE", value_delimiter = ',', help_heading = "Doubts")]
    allow: Vec<Doubt>,
}

impl AllowFlag {
    pub(crate) fn doubts(&self) -> Allow {
        self.allow.iter().copied().collect()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Storage")]
pub(crate) struct WriterFlags {
    /// none, lz4 or zstd. Compressed data is smaller, but must be copied when it is read
    #[arg(long, value_name = "C", default_value = "none")]
    compression: Compression,
    /// The size of each Arrow file (shard) that a table is split into
    #[arg(long, value_name = "BYTES", default_value_t = WriterOptions::default().shard_bytes)]
    shard_size: u64,
    #[command(flatten)]
    allow: AllowFlag,
}

impl WriterFlags {
    pub(crate) fn options(&self) -> WriterOptions {
        WriterOptions::default()
            .with_compression(self.compression)
            .with_shard_bytes(self.shard_size)
            .with_allow(self.allow.doubts())
    }
}

#[derive(Args)]
pub(crate) struct RawWriterFlags {
    #[command(flatten)]
    writer: WriterFlags,
    /// Store a Raw package's texts and media in a few large files, instead of one file each
    #[arg(long)]
    pack_payloads: bool,
}

impl RawWriterFlags {
    pub(crate) fn options(&self) -> WriterOptions {
        self.writer.options().with_pack_payloads(self.pack_payloads)
    }
}

#[derive(Args)]
pub(crate) struct ImportFlags {
    /// Write nothing. Print how each file is read, and its first records as they would be stored
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    qrels: QrelsColumnFlags,
    /// Reduce query IDs to their number, in queries and judgments: 051 and MB051 become 51
    #[arg(long)]
    topic_numbers: bool,
    /// Whether the cells of TSV files are quoted as in CSV [default: as their cells show]
    #[arg(long, value_name = "none|csv")]
    quoting: Option<Quoting>,
    /// Fail on an empty object, a negative label or any judgment of an unknown ID
    #[arg(long)]
    strict: bool,
    /// The collection's name [default: the name of OUT]
    #[arg(long, value_name = "NAME", help_heading = "Manifest")]
    data_name: Option<String>,
    /// The collection's version [default: 1]
    #[arg(long, value_name = "V", help_heading = "Manifest")]
    data_version: Option<String>,
    /// What the collection is
    #[arg(long, value_name = "D", help_heading = "Manifest")]
    description: Option<String>,
    /// Its licence, such as CC-BY-4.0
    #[arg(long, value_name = "L", help_heading = "Manifest")]
    license: Option<String>,
    /// Where it came from
    #[arg(long, value_name = "S", help_heading = "Manifest")]
    source: Option<String>,
    /// Use this manifest.json instead of generating one
    #[arg(long, value_name = "FILE", help_heading = "Manifest")]
    manifest: Option<PathBuf>,
    #[command(flatten)]
    writer: RawWriterFlags,
}

impl ImportFlags {
    pub(crate) fn options(self) -> ImportOptions {
        let mut options = ImportOptions::default();
        options.dry_run = self.dry_run;
        options.qrels = self.qrels.options();
        options.topic_numbers = self.topic_numbers;
        options.strict = self.strict;
        options.quoting = self.quoting;
        options.data_name = self.data_name;
        options.data_version = self.data_version;
        options.description = self.description;
        options.license = self.license;
        options.source = self.source;
        options.manifest = self.manifest;
        options.writer = self.writer.options();
        options
    }
}

#[derive(Args)]
pub(crate) struct QrelsColumnFlags {
    /// What each column of the judgments is, in order: query, object, label, pool, or - to skip it
    #[arg(long, value_name = "ROLES", allow_hyphen_values = true)]
    qrels_columns: Option<String>,
    /// Numbers for labels that are words, such as Exact=2,Irrelevant=0
    #[arg(long, value_name = "WORD=N,…", value_parser = parse_labels, allow_hyphen_values = true)]
    labels: Option<BTreeMap<String, i16>>,
}

impl QrelsColumnFlags {
    pub(crate) fn options(self) -> QrelsOptions {
        let mut options = QrelsOptions::default();
        options.columns = self.qrels_columns;
        options.labels = self.labels.unwrap_or_default();
        options
    }
}

#[derive(Args)]
pub(crate) struct QrelsFlags {
    /// Judgments as TREC, TSV, CSV, JSON or Parquet, or a folder of them. Repeat it for each split
    /// [default split: as the file's name says, or test]
    #[arg(long, value_name = "[SPLIT=]FILE")]
    qrels: Vec<PathBuf>,
}

impl QrelsFlags {
    pub(crate) fn files(&self) -> Vec<QrelsFile> {
        self.qrels.iter().map(QrelsFile::parse).collect()
    }
}
