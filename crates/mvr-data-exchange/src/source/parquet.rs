//! Parquet files.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatchReader;
use bytes::Bytes;
use mvr_data::internal::errors::guard_decoder;
use mvr_data::internal::threads::locked;
use mvr_data::{Error, Result};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

/// Rows are read about this many bytes at a time.
const BATCH_BYTES: i64 = 16 << 20;
const MOST_BATCH_ROWS: i64 = 1024;

pub(super) fn batches(file: impl ChunkReader + 'static) -> Result<Box<dyn RecordBatchReader + Send>> {
    let unreadable = |error| Error::invalid(format!("cannot be read as Parquet: {error}"));
    let builder = guard_decoder(|| ParquetRecordBatchReaderBuilder::try_new(file).map_err(unreadable))?;
    let groups = builder.metadata().row_groups().iter();
    let row_bytes = groups.map(|group| group.total_byte_size() / group.num_rows().max(1)).max().unwrap_or(1);
    let batch_rows = (BATCH_BYTES / row_bytes.max(1)).clamp(1, MOST_BATCH_ROWS) as usize;
    Ok(Box::new(guard_decoder(|| builder.with_batch_size(batch_rows).build().map_err(unreadable))?))
}

/// The system's error number for a read that failed. The Parquet reader turns errors into text, and would lose it.
#[derive(Debug, Clone, Default)]
pub(super) struct FailedRead(Arc<Mutex<Option<i32>>>);

impl FailedRead {
    /// The failed read, if there was one, since that is why decoding failed. Otherwise `error`.
    pub(super) fn or(&self, error: Error) -> Error {
        locked(&self.0).map_or(error, |number| io::Error::from_raw_os_error(number).into())
    }
}

/// A position in a file whose failed reads are recorded.
#[derive(Debug, Clone)]
pub(super) struct FileCursor {
    file: Arc<File>,
    length: u64,
    position: u64,
    failed_read: FailedRead,
}

impl FileCursor {
    pub(super) fn new(file: File, failed_read: FailedRead) -> Result<Self> {
        Ok(Self { length: file.metadata()?.len(), file: Arc::new(file), position: 0, failed_read })
    }

    fn at(&self, position: u64) -> Result<Self, ParquetError> {
        if position > self.length {
            return Err(ParquetError::EOF(format!("the offset {position} is past the end of the file")));
        }
        Ok(Self { position, ..self.clone() })
    }
}

impl Read for FileCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read_at(buffer, self.position);
        match &read {
            Ok(length) => self.position += *length as u64,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => *locked(&self.failed_read.0) = error.raw_os_error(),
        }
        read
    }
}

impl Length for FileCursor {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for FileCursor {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        self.at(start).map(BufReader::new)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        // Checked before anything is allocated.
        self.at(start.saturating_add(length as u64))?;
        let mut bytes = vec![0; length];
        self.at(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

#[cfg(test)]
mod tests {
    use mvr_data::ErrorKind;

    use super::*;

    #[test]
    fn a_failed_read_is_not_blamed_on_the_data() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        io::Write::write_all(&mut file, &[0; 100]).unwrap();
        let write_only = File::options().write(true).open(file.path()).unwrap();
        let failed_read = FailedRead::default();
        let error = batches(FileCursor::new(write_only, failed_read.clone()).unwrap()).err().unwrap();
        assert_eq!(failed_read.or(error).kind(), ErrorKind::Io);
    }
}
