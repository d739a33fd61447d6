//! Writes one IPC file.

use std::io::BufWriter;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions};
use arrow_schema::Schema;

use super::Compression;
use crate::error::Result;
use crate::storage::writes::NewFile;

pub(crate) struct ShardWriter(FileWriter<BufWriter<NewFile>>);

impl ShardWriter {
    pub(crate) fn create(path: &Path, schema: &Schema, compression: Compression) -> Result<Self> {
        let options = IpcWriteOptions::default().try_with_compression(match compression {
            Compression::None => None,
            Compression::Lz4 => Some(CompressionType::LZ4_FRAME),
            Compression::Zstd => Some(CompressionType::ZSTD),
        })?;
        Ok(Self(FileWriter::try_new_with_options(BufWriter::new(NewFile::create(path)?), schema, options)?))
    }

    pub(crate) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        Ok(self.0.write(batch)?)
    }

    pub(crate) fn close(mut self) -> Result<()> {
        Ok(self.0.finish()?)
    }
}
