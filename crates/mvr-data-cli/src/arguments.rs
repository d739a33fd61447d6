//! Flags that several commands share.

use std::path::PathBuf;

use clap::Args;
use mvr_data::arrow_schema::DataType;
use mvr_data::{Compression, Result, VectorDtypes, WriterOptions};
use mvr_data_exchange::{ImportOptions, QrelsFile};

pub(crate) fn parse_dtype(name: &str) -> Result<DataType> {
    VectorDtypes::parse(name)
}

#[derive(Args)]
#[command(next_help_heading = "Storage")]
pub(crate) struct WriterFlags {
    /// none, lz4 or zstd. Only plain shards are read without a copy
    #[arg(long, value_name = "C", default_value = "none")]
    compression: Compression,
    /// The size at which another shard begins
    #[arg(long, value_name = "BYTES", default_value_t = WriterOptions::default().shard_bytes)]
    shard_size: u64,
}

impl WriterFlags {
    pub(crate) fn options(&self) -> WriterOptions {
        WriterOptions::default().with_compression(self.compression).with_shard_bytes(self.shard_size)
    }
}

#[derive(Args)]
pub(crate) struct RawWriterFlags {
    #[command(flatten)]
    writer: WriterFlags,
    /// Keep a Raw package's payloads in a few packs instead of a file each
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
    /// The collection's name [default: the name of OUT]
    #[arg(long, value_name = "NAME")]
    data_name: Option<String>,
    /// A manifest to copy, in place of a generated one
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Refuse, where otherwise a judgment is set aside or an empty object is left out
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    writer: RawWriterFlags,
}

impl ImportFlags {
    pub(crate) fn options(self) -> ImportOptions {
        let mut options = ImportOptions::default();
        options.data_name = self.data_name;
        options.manifest = self.manifest;
        options.strict = self.strict;
        options.writer = self.writer.options();
        options
    }
}

#[derive(Args)]
pub(crate) struct QrelsFlags {
    /// Judgments as TREC, BEIR, LoTTE, Parquet or a JSON dictionary. Repeat it for each split [default split: test]
    #[arg(long, value_name = "[SPLIT=]FILE")]
    qrels: Vec<PathBuf>,
}

impl QrelsFlags {
    pub(crate) fn files(&self) -> Vec<QrelsFile> {
        self.qrels.iter().map(QrelsFile::parse).collect()
    }
}
