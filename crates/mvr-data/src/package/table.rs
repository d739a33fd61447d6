//! One table of a package.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::BatchAppender;
use super::state::State;
use crate::error::{Error, ErrorKind, Notice, Result};
use crate::format::rows::Judgment;
use crate::format::{Codec, Manifest, TableRole, Tokens};
use crate::index::Qrels;
use crate::read::{BatchReader, Component, DataReader, ObjectVectors, RawObject, Table};
use crate::write::{JudgmentOptions, NewComponent, Vectors};

/// Reads a table of a published package, or writes one of a new package.
///
/// The first lookup by ID reads all the table's IDs, unless the package stores an index.
/// Calls that write return their warnings.
#[derive(Debug, Clone)]
pub struct DataTable {
    pub(super) state: Arc<State>,
    pub(super) role: TableRole,
}

impl DataTable {
    /// The table's package. It is an error until a new package is finished.
    pub fn reader(&self) -> Result<&DataReader> {
        self.state.reader()
    }

    /// The manifest of the table's package.
    pub fn manifest(&self) -> &Manifest {
        &self.state.manifest
    }
    /// Which table this is.
    pub fn role(&self) -> TableRole {
        self.role
    }

    /// The canonical schema.
    pub fn schema(&self) -> SchemaRef {
        self.state.manifest.table_schema(self.role)
    }

    /// Starts a pass over the table's rows, as they are stored.
    pub fn make_batched_reader(&self) -> Result<BatchReader> {
        self.reader()?.get_batched_scanner(self.role)
    }

    /// All the batches, still mapped.
    pub fn read_table(&self) -> Result<Table> {
        self.reader()?.read_table(self.role)
    }

    /// The number of rows.
    pub fn len(&self) -> Result<usize> {
        self.reader()?.row_count(self.role)
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Whether an object has this ID.
    pub fn contains(&self, id: &str) -> Result<bool> {
        Ok(self.reader()?.find_row(self.role, id)?.is_some())
    }

    /// The objects' IDs, in row order.
    pub fn ids(&self) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        self.reader()?.visit_ids_cheaply(self.role, |id| {
            ids.push(id.to_owned());
            Ok(())
        })?;
        Ok(ids)
    }

    /// An object's vectors, without a copy. A quantised package's vectors are decoded, to float32.
    pub fn vectors(&self, id: &str) -> Result<ObjectVectors> {
        self.reader()?.vectors(self.role, id)
    }

    /// An object's values as they are stored: for a quantised package, its codes.
    pub fn stored_vectors(&self, id: &str) -> Result<ObjectVectors> {
        self.reader()?.stored_vectors(self.role, id)
    }

    /// The vectors in a row, counted from 0 across shards.
    pub fn vectors_at(&self, row: usize) -> Result<ObjectVectors> {
        self.reader()?.vectors_at(self.role, row)
    }

    /// What each of an object's vectors stands for, if that was stored.
    pub fn tokens(&self, id: &str) -> Result<Option<Tokens>> {
        self.reader()?.tokens(self.role, id)
    }

    /// A Raw object.
    pub fn object(&self, id: &str) -> Result<RawObject> {
        self.reader()?.object(self.role, id)
    }

    /// A Raw object's components.
    pub fn components(&self, id: &str) -> Result<Vec<Component>> {
        Ok(self.object(id)?.components)
    }

    /// A copy of the rows with these IDs, in this order. Quantised vectors are decoded, to float32.
    pub fn take(&self, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Table> {
        let codec = self.reader()?.codec(self.role)?;
        let Table { schema, batches } = self.take_stored(ids)?;
        let batches = batches.into_iter().map(|batch| codec.decode_batch(batch)).collect::<Result<_>>()?;
        Ok(Table { schema: codec.decoded_schema(&schema)?, batches })
    }

    /// A copy of the rows with these IDs, in this order, as they are stored.
    pub fn take_stored(&self, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Table> {
        self.reader()?.take(self.role, ids)
    }

    fn require_judgments(&self) -> Result<()> {
        if self.role != TableRole::ground_truth() {
            let message = format!("{} holds objects; judgments are in ground_truth", self.role);
            return Err(Error::new(ErrorKind::WrongType, message));
        }
        Ok(())
    }

    /// A split's judgments, with those set aside. `split` may be left out if there is only one.
    pub fn qrels(&self, split: Option<&str>) -> Result<Qrels> {
        self.require_judgments()?;
        self.reader()?.qrels(split)
    }

    /// Opens the table's next shard. Several may be open at once.
    pub fn make_batched_writer(&self) -> Result<BatchAppender> {
        BatchAppender::open(&self.state, self.role, false)
    }

    /// Writes exactly one shard, or nothing if any row is refused.
    pub fn write_table(&self, table: &Table) -> Result<Vec<Notice>> {
        // So that wrong columns are refused even where there is no row.
        let empty = RecordBatch::new_empty(table.schema.clone());
        self.write_batches([&empty].into_iter().chain(&table.batches).cloned().map(Ok::<_, Error>))
    }

    /// Writes another package's table as one shard. Its vectors are decoded, unless this table is encoded alike.
    pub fn write_table_of(&self, source: &Self) -> Result<Vec<Notice>> {
        let reader = source.reader()?;
        let (ours, theirs) = (&self.state.manifest, reader.manifest());
        let is_alike = match (ours.encoding(self.role), theirs.encoding(source.role)) {
            (Ok(ours), Ok(theirs)) if ours == theirs => {
                self.store_codebook(reader.codec(source.role)?)?;
                true
            }
            // Codes that this release cannot decode can still be copied.
            (Err(_), Err(_)) => ours.vector_config() == theirs.vector_config() && source.role == self.role,
            _ => false,
        };
        self.write_batches(if is_alike { source.make_batched_reader()? } else { reader.scan_decoded(source.role)? })
    }

    /// Stores the codebook of the codec that made this table's codes, if it has one. A table has at most one.
    pub fn store_codebook(&self, codec: &Codec) -> Result<()> {
        self.state.write(|writer| writer.store_codebook(self.role, codec))
    }

    /// Writes a stream as one shard, or nothing if any row is refused. One batch at a time is in memory.
    pub fn write_batches<E: Into<Error>>(
        &self,
        batches: impl IntoIterator<Item = Result<RecordBatch, E>>,
    ) -> Result<Vec<Notice>> {
        let appender = BatchAppender::open(&self.state, self.role, true)?;
        let warnings = appender.append_batches(batches.into_iter().map(|batch| batch.map_err(Into::into)))?;
        appender.close()?;
        Ok(warnings)
    }

    /// Adds objects to an Embedded package. Values are rounded to its dtype. If one is refused, none is added.
    ///
    /// A cancelled call adds all or none, or else makes `finish` refuse.
    pub fn append_vectors(&self, ids: &[impl AsRef<str>], vectors: Vectors<'_>) -> Result<Vec<Notice>> {
        self.append_vectors_with_tokens(ids, vectors, &[])
    }

    /// Adds objects with their tokens, which have an entry for each vector that is given. A mask applies to both.
    pub fn append_vectors_with_tokens(
        &self,
        ids: &[impl AsRef<str>],
        vectors: Vectors<'_>,
        tokens: &[Tokens],
    ) -> Result<Vec<Notice>> {
        self.state.write(|writer| writer.append_vectors(self.role, ids, vectors, tokens))
    }

    /// Adds an object to a Raw package, and stores its payloads.
    pub fn append_object(&self, id: &str, components: &[NewComponent<'_>]) -> Result<()> {
        self.state.write(|writer| writer.append_object(self.role, id, components))
    }

    /// Adds judgments. Their queries and objects must be there by `finish`.
    pub fn append_judgments(&self, qrels: &Qrels, options: JudgmentOptions<'_>) -> Result<()> {
        self.require_judgments()?;
        let JudgmentOptions { split_type, judgment_source, pool_id } = options;
        let rows = qrels.iter().flat_map(|(query_id, labels)| {
            labels.iter().map(move |(object_id, relevance)| Judgment {
                query_id,
                object_id,
                relevance,
                split_type,
                judgment_source,
                pool_id,
            })
        });
        self.state.write(|writer| writer.append_judgments(rows))
    }
}
