//! A pass over a table, one mapped shard at a time.

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::Table;
use crate::error::{InFile, Result};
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

    pub(crate) fn into_table(self) -> Result<Table> {
        Ok(Table { schema: self.schema(), batches: self.collect::<Result<_, _>>()? })
    }
}

impl Iterator for BatchReader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        match self.next_batch() {
            Ok(batch) => batch.map(Ok),
            Err(error) => {
                self.failed = true;
                Some(Err(error.into()))
            }
        }
    }
}

impl RecordBatchReader for BatchReader {
    fn schema(&self) -> SchemaRef {
        self.decoded_schema.clone()
    }
}
