//! The shards of one folder, as they are written.

use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::WriterOptions;
use super::sealer::Sealer;
use crate::error::Result;
use crate::format::names::shard_path;
use crate::shard::ShardWriter;
use crate::storage::writes;

pub(super) struct ShardFolder {
    root: PathBuf,
    pub(super) name: &'static str,
    pub(super) schema: SchemaRef,
    options: WriterOptions,
    pub(super) shards: u64,
    /// False while one shard of an earlier package is rewritten, so that it stays one.
    pub(super) ends_when_full: bool,
    /// The shard that the `append_*` calls are filling.
    filling: Option<OpenShard>,
}

pub(super) struct OpenShard {
    writer: ShardWriter,
    pub(super) path: PathBuf,
    bytes: u64,
}

impl OpenShard {
    pub(super) fn create(path: PathBuf, schema: &SchemaRef, options: WriterOptions) -> Result<Self> {
        Ok(Self { writer: ShardWriter::create(&path, schema, options.compression)?, path, bytes: 0 })
    }

    pub(super) fn write(&mut self, batch: &RecordBatch, bytes: usize) -> Result<()> {
        self.bytes += bytes as u64;
        self.writer.write(batch)
    }

    /// Closes the file, and moves it to `final_path` if it was written elsewhere.
    pub(super) fn close(self, final_path: Option<PathBuf>, sealer: &mut Sealer) -> Result<()> {
        self.writer.close()?;
        let Some(final_path) = final_path else { return sealer.add(&self.path, self.bytes) };
        writes::rename(&self.path, &final_path)?;
        sealer.add(&final_path, self.bytes)
    }
}

impl ShardFolder {
    pub(super) fn new(root: &Path, name: &'static str, schema: SchemaRef, options: WriterOptions) -> Self {
        Self { root: root.into(), name, schema, options, shards: 0, ends_when_full: true, filling: None }
    }

    /// Reserves the path of the next shard.
    pub(super) fn reserve_next_path(&mut self) -> Result<PathBuf> {
        if self.shards == 0 {
            writes::create_folder(&self.root.join(self.name))?;
        }
        self.shards += 1;
        Ok(self.root.join(shard_path(self.name, self.shards - 1)))
    }

    /// The path, relative to the root, of the shard that was reserved last.
    pub(super) fn last_shard(&self) -> String {
        shard_path(self.name, self.shards - 1)
    }
    pub(super) fn open_at(&self, path: PathBuf) -> Result<OpenShard> {
        OpenShard::create(path, &self.schema, self.options)
    }

    pub(super) fn is_filling(&self) -> bool {
        self.filling.is_some()
    }

    /// Adds a batch of `bytes` to the shard being filled, and closes that once it is full.
    pub(super) fn fill(&mut self, batch: &RecordBatch, bytes: usize, sealer: &mut Sealer) -> Result<()> {
        let mut shard = match self.filling.take() {
            Some(shard) => shard,
            None => {
                let path = self.reserve_next_path()?;
                self.open_at(path)?
            }
        };
        shard.write(batch, bytes)?;
        if self.ends_when_full && shard.bytes >= self.options.shard_bytes {
            return shard.close(None, sealer);
        }
        self.filling = Some(shard);
        Ok(())
    }

    pub(super) fn close_filling(&mut self, sealer: &mut Sealer) -> Result<()> {
        self.filling.take().map_or(Ok(()), |shard| shard.close(None, sealer))
    }
}
