//! A table's batches: in a pass, one mapped shard at a time, or all at once.

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use crate::error::{ErrorKind, InFile, Result, catch_bugs};
use crate::format::Codec;
use crate::progress;
use crate::shard::Shard;
use crate::storage::PackageFiles;

/// Iterates a table's batches, each fully validated. It and its batches outlive the reader that made it.
///
/// It is an Arrow [`RecordBatchReader`], whose errors convert back to an [`Error`](crate::Error) with `?`.
#[derive(Debug)]
pub struct BatchReader {
    schema: SchemaRef,
    files: PackageFiles,
    paths: Vec<String>,
    next_shard: usize,
    shard: Option<Shard>,
    next_batch: usize,
    failed: bool,
    /// Decodes each batch. By default it leaves them as they are stored.
    codec: Codec,
    decoded_schema: SchemaRef,
}

impl BatchReader {
    /// The caller has checked that the shards are there.
    pub(super) fn new(files: &PackageFiles, paths: Vec<String>, schema: SchemaRef) -> Self {
        Self {
            files: files.clone(),
            paths,
            next_shard: 0,
            shard: None,
            next_batch: 0,
            failed: false,
            codec: Codec::default(),
            decoded_schema: schema.clone(),
            schema,
        }
    }

    /// Makes the pass give decoded vectors.
    pub(super) fn decoding(self, codec: &Codec) -> Result<Self> {
        Ok(Self { codec: codec.clone(), decoded_schema: codec.decoded_schema(&self.schema)?, ..self })
    }

    /// The table's canonical schema.
    pub fn schema(&self) -> SchemaRef {
        self.decoded_schema.clone()
    }

    /// Whether a batch may take long to come, as from a server.
    pub fn reads_are_costly(&self) -> bool {
        self.files.reads_are_costly()
    }

    /// The next batch. An error is returned again on every later call, so that it can never pass for the end.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            progress::check_cancelled()?;
            if let Some(shard) = &self.shard
                && self.next_batch < shard.batch_count()
            {
                let batch = self.codec.decode_batch(shard.batch(self.next_batch)?).in_file(shard.path())?;
                self.next_batch += 1;
                return Ok(Some(batch));
            }
            self.shard = None;
            let Some(path) = self.paths.get(self.next_shard) else { return Ok(None) };
            self.files.read_ahead(&mut self.paths[self.next_shard..].iter().map(String::as_str));
            self.shard = Some(Shard::open(&self.files, path, &self.schema)?);
            self.next_shard += 1;
            self.next_batch = 0;
        }
    }

    /// The pass as an Arrow C stream. A panic, or a NUL in a message, would abort the host, so neither leaves it.
    pub fn into_c_stream(self) -> FFI_ArrowArrayStream {
        self.into_c_stream_with(Self::next_batch)
    }

    /// The pass as an Arrow C stream that takes each batch through `next_batch`.
    pub fn into_c_stream_with(
        mut self,
        next_batch: fn(&mut Self) -> Result<Option<RecordBatch>>,
    ) -> FFI_ArrowArrayStream {
        let schema = self.schema();
        let next = move || -> Option<Result<RecordBatch, ArrowError>> {
            let batch = catch_bugs(|| next_batch(&mut self)).map_err(|error| match error.kind() {
                // The variant decides the error number that the consumer sees.
                ErrorKind::Io | ErrorKind::NotFound | ErrorKind::Incomplete => {
                    ArrowError::IoError(error.to_string(), error.into())
                }
                _ => error.into(),
            });
            batch.transpose()
        };
        FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(std::iter::from_fn(next), schema)))
    }
}

impl Iterator for BatchReader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let batch = self.next_batch();
        self.failed = batch.is_err();
        batch.map_err(Into::into).transpose()
    }
}

impl RecordBatchReader for BatchReader {
    fn schema(&self) -> SchemaRef {
        self.decoded_schema.clone()
    }
}

/// Batches under one schema. They are never concatenated, so a table can pass 2 GiB and stay mapped.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    /// The schema of every batch.
    pub schema: SchemaRef,
    /// The rows, in order.
    pub batches: Vec<RecordBatch>,
}

impl Table {
    /// The rows in all batches.
    pub fn num_rows(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }
}

impl From<RecordBatch> for Table {
    fn from(batch: RecordBatch) -> Self {
        Self { schema: batch.schema(), batches: vec![batch] }
    }
}
