//! The side tables that are written together with the shards, and their descriptions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::WriterOptions;
use super::folder::OpenShard;
use super::sealer::Sealer;
use crate::checksum::hash_files;
use crate::error::Result;
use crate::format::side_table::codebook::codebook_file;
use crate::format::side_table::{self, Description, SideTable};
use crate::format::{Codec, TableRole};
use crate::shard::{Compression, ShardWriter};
use crate::storage::writes;

/// The staged files of side tables.
#[derive(Default)]
pub(super) struct SideFiles {
    root: PathBuf,
    options: WriterOptions,
    /// By a side table's name: the latest version among its sections, and the shards that it describes.
    described: BTreeMap<&'static str, (u32, BTreeSet<Box<str>>)>,
    /// The Arrow files, relative to the root.
    pub(super) paths: BTreeSet<String>,
    folders: BTreeSet<PathBuf>,
    /// The codecs whose codebooks are stored.
    pub(super) codecs: BTreeMap<TableRole, Codec>,
}

/// Writes an uncompressed Arrow file of a side table that [`add_side_tables`](crate::add_side_tables) is staging.
pub fn write_side_file(
    path: &Path,
    schema: &SchemaRef,
    batches: impl IntoIterator<Item = Result<RecordBatch>>,
) -> Result<()> {
    let mut file = ShardWriter::create(path, schema, Compression::None)?;
    batches.into_iter().try_for_each(|batch| file.write(&batch?))?;
    file.close()
}
/// Writes a side table's description below `root`, in place of any earlier one.
pub(crate) fn write_description(root: &Path, path: &str, description: &Description) -> Result<()> {
    writes::remove_file(&root.join(path))?;
    writes::write_file(&root.join(path), description.to_json().as_bytes())
}

impl SideFiles {
    pub(super) fn new(root: &Path, options: WriterOptions) -> Self {
        Self { root: root.into(), options, ..Self::default() }
    }

    /// Makes the folder for a file, and returns the file's full path.
    pub(super) fn reserve(&mut self, path: String) -> Result<PathBuf> {
        let full_path = self.root.join(&path);
        if let Some(folder) = full_path.parent().filter(|folder| self.folders.insert(folder.into())) {
            writes::create_folder(folder)?;
        }
        self.paths.insert(path);
        Ok(full_path)
    }

    /// Records that a side table describes a shard, with a section of this version.
    pub(super) fn describe(&mut self, table: &SideTable, version: u32, shard: &str) {
        let (latest, shards) = self.described.entry(table.name).or_default();
        *latest = version.max(*latest);
        shards.insert(shard.into());
    }

    /// The path for a shard's section that is taken from a part, in a side table that has a file for each shard.
    pub(super) fn reserve_section(&mut self, table: &SideTable, version: u32, shard: String) -> Result<PathBuf> {
        self.describe(table, version, &shard);
        self.reserve(table.shard_file(&shard))
    }

    /// Opens the file of a shard's new section. It is compressed, however the shards are stored.
    pub(super) fn create_section(&mut self, table: &SideTable, shard: String, schema: &SchemaRef) -> Result<OpenShard> {
        self.describe(table, table.version, &shard);
        self.create_compressed(table.shard_file(&shard), schema)
    }

    /// Opens the file of a table's codebook. It is compressed, however the shards are stored.
    pub(super) fn create_codebook(&mut self, role: TableRole, schema: &SchemaRef) -> Result<OpenShard> {
        self.create_compressed(codebook_file(role), schema)
    }

    fn create_compressed(&mut self, path: String, schema: &SchemaRef) -> Result<OpenShard> {
        OpenShard::create(self.reserve(path)?, schema, self.options.with_compression(Compression::Zstd))
    }

    /// Opens a new Arrow file at `path`, which is relative to the root.
    pub(super) fn create(&mut self, path: String, schema: &SchemaRef) -> Result<OpenShard> {
        OpenShard::create(self.reserve(path)?, schema, self.options)
    }

    pub(super) fn has_codebook(&self, role: TableRole) -> bool {
        self.codecs.contains_key(&role)
    }

    /// Writes each description, so that no reader takes a section for that of another shard. The shards must be closed.
    pub(super) fn write_descriptions(&self, sealer: &mut Sealer) -> Result<()> {
        for table in side_table::ALL {
            let Some((version, shards)) = self.described.get(table.name) else { continue };
            let shards = Vec::from_iter(shards.iter().cloned());
            let digests =
                hash_files(&sealer.files, &shards, |path| sealer.digests.get(&self.root.join(path)).copied())?;
            let description = Description::new(*version, shards.iter().map(|shard| &**shard).zip(&digests));
            sealer.digests.extend(shards.iter().map(|shard| self.root.join(&**shard)).zip(digests));
            write_description(&self.root, &table.description_file(), &description)?;
        }
        Ok(())
    }
}
