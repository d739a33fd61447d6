//! Writes one IPC file.

use std::io::BufWriter;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions};
use arrow_schema::Schema;

use super::{BatchLimit, Compression};
use crate::error::Result;
use crate::storage::writes::NewFile;

pub(crate) struct ShardWriter {
    file: FileWriter<BufWriter<NewFile>>,
    limit: BatchLimit,
}

impl ShardWriter {
    pub(crate) fn create(path: &Path, schema: &Schema, compression: Compression) -> Result<Self> {
        let options = IpcWriteOptions::default().try_with_compression(match compression {
            Compression::None => None,
            Compression::Lz4 => Some(CompressionType::LZ4_FRAME),
            Compression::Zstd => Some(CompressionType::ZSTD),
        })?;
        let limit = BatchLimit::new(compression)?;
        let file = FileWriter::try_new_with_options(BufWriter::new(NewFile::create(path)?), schema, options)?;
        Ok(Self { file, limit })
    }

    /// Writes a batch, in several pieces if readers would refuse it whole.
    pub(crate) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let rows = batch.num_rows();
        if rows > 1 && !self.limit.fits(batch) {
            self.write(&batch.slice(0, rows / 2))?;
            return self.write(&batch.slice(rows / 2, rows - rows / 2));
        }
        self.limit.check_rows(batch)?;
        Ok(self.file.write(batch)?)
    }

    pub(crate) fn close(self) -> Result<()> {
        NewFile::close_buffered(self.file.into_inner()?)
    }
}
