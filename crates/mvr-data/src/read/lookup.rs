//! Objects by ID.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{RecordBatch, UInt64Array};

use super::reader::get_or_build;
use super::row_finder::{DecodedBatch, RowFinder};
use super::stored_index::StoredKeys;
use super::survey::repeated_id;
use super::{DataReader, ObjectVectors, RawObject, Table, invalid_index};
use crate::error::{Error, ErrorKind, InFile, Notice, Result};
use crate::format::index::{KeyedTable, key_at};
use crate::format::rows::{object_ids, row_bytes};
use crate::format::{Coding, PackageKind, TableRole};
use crate::index::KeyIndex;
use crate::progress;
use crate::text::quoted;

/// `take` starts another batch past this size, far below what 32-bit offsets can hold.
const TAKEN_BATCH_BYTES: usize = 64 << 20;

fn require_object_table(role: TableRole) -> Result<()> {
    if role == TableRole::ground_truth() {
        return Err(Error::new(ErrorKind::WrongType, "ground_truth holds judgments, not objects; use qrels()"));
    }
    Ok(())
}

fn unknown_id(role: TableRole, id: &str) -> Error {
    Error::new(ErrorKind::UnknownId, format!("{role} has no object {}", quoted(id)))
}

/// An object of either kind of package.
#[derive(Debug)]
pub(crate) enum FoundObject {
    Raw(RawObject),
    Embedded(String, ObjectVectors),
}

impl DataReader {
    fn stored_keys(&self, role: TableRole) -> Result<Option<&StoredKeys>> {
        require_object_table(role)?;
        let load = || {
            // A lookup in a table that has lost a shard is an error, with or without an index.
            self.row_finder(role)?;
            self.load_stored_keys(KeyedTable::Objects(role))
        };
        Ok(get_or_build(&self.opened_table(role).stored_keys, load)?.as_ref())
    }

    /// The row of an ID. If a stored index gave it, whoever reads that row calls [`Self::require_key`].
    pub(crate) fn find_row(&self, role: TableRole, id: &str) -> Result<Option<usize>> {
        match self.stored_keys(role)? {
            Some(keys) => Ok(keys.find(id.as_bytes())?.map(|entry| entry.row as usize)),
            None => Ok(self.id_index(role)?.find(id.as_bytes())),
        }
    }

    /// Requires a row to have the key under which it was found, so that a wrong index never gives a wrong row.
    pub(super) fn require_key(&self, table: KeyedTable, batch: &RecordBatch, row: usize, key: &[u8]) -> Result<()> {
        if key_at(batch, row) != key {
            return Err(invalid_index(self.files(), &table.keys_file()));
        }
        Ok(())
    }

    /// The batch that holds an object, and its position there.
    fn locate(&self, role: TableRole, id: &str) -> Result<(Arc<DecodedBatch>, usize)> {
        let row = self.row_of(role, id)?;
        let (decoded, position) = self.row_finder(role)?.find(row)?;
        self.require_key(KeyedTable::Objects(role), &decoded.batch, position, id.as_bytes())?;
        Ok((decoded, position))
    }

    fn found_object(&self, decoded: &DecodedBatch, position: usize) -> Result<FoundObject> {
        if self.manifest().package_kind() == PackageKind::Raw {
            return Ok(FoundObject::Raw(RawObject::of(self, &decoded.batch, position)));
        }
        let id = object_ids(&decoded.batch).value(position);
        Ok(FoundObject::Embedded(id.into(), ObjectVectors::of(decoded, position)?))
    }

    pub(crate) fn find_object(&self, role: TableRole, id: &str) -> Result<Option<FoundObject>> {
        match self.locate(role, id) {
            Ok((decoded, position)) => self.found_object(&decoded, position).map(Some),
            Err(error) if error.kind() == ErrorKind::UnknownId => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A table's first object. No later shard is read.
    pub(crate) fn first_object(&self, role: TableRole) -> Result<Option<FoundObject>> {
        require_object_table(role)?;
        let first_in = |rows: &RowFinder| {
            if rows.row_count() == 0 {
                return Ok(None);
            }
            let (decoded, position) = rows.find(0)?;
            self.found_object(&decoded, position).map(Some)
        };
        if self.has_index()? {
            return first_in(self.row_finder(role)?);
        }
        for shard in self.checked_shards(role)? {
            let rows = RowFinder::build(self.files(), vec![shard], self.manifest().table_schema(role))?;
            if let Some(object) = first_in(&rows)? {
                return Ok(Some(object));
            }
        }
        Ok(None)
    }
}

impl DataReader {
    /// Whether a lookup will be quick, because an index is built or loaded.
    pub fn is_indexed(&self, role: TableRole) -> bool {
        let table = self.opened_table(role);
        table.ids.get().is_some() || table.stored_keys.get().is_some_and(Option::is_some)
    }

    /// Does the slow work of a table's first lookup. Returns a warning if a stored index could not spare it.
    pub fn prepare_lookups(&self, role: TableRole) -> Result<Option<Notice>> {
        if self.stored_keys(role)?.is_none() {
            self.id_index(role)?;
        }
        self.index_warning()
    }

    /// A table's IDs, numbered by row. The first call reads them all.
    pub fn id_index(&self, role: TableRole) -> Result<&KeyIndex> {
        require_object_table(role)?;
        get_or_build(&self.opened_table(role).ids, || {
            let rows = self.row_finder(role)?;
            let mut ids = KeyIndex::default();
            // A hint only: a damaged header may claim any count.
            ids.reserve(rows.row_count().min(1 << 24));
            rows.visit_keys(|keys| {
                for id in object_ids(keys).iter().flatten() {
                    if ids.insert(id.as_bytes())?.is_some() {
                        return Err(repeated_id(id));
                    }
                }
                Ok(())
            })?;
            Ok(ids)
        })
    }

    /// Calls `visit` with each ID in row order, without building an index.
    pub fn visit_ids(&self, role: TableRole, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        require_object_table(role)?;
        for shard in self.shards(role)? {
            let shard = shard?;
            for batch in 0..shard.batch_count() {
                object_ids(&shard.keys(batch)?).iter().flatten().try_for_each(&mut visit)?;
            }
        }
        Ok(())
    }

    pub fn row_of(&self, role: TableRole, id: &str) -> Result<usize> {
        self.find_row(role, id)?.ok_or_else(|| unknown_id(role, id))
    }

    pub fn require_kind(&self, kind: PackageKind) -> Result<()> {
        let message = match (self.manifest().package_kind(), kind) {
            (PackageKind::Raw, PackageKind::Embedded) => "is a Raw package, which holds no vectors; embed it first",
            (PackageKind::Embedded, PackageKind::Raw) => "is an Embedded package, which holds vectors and no content",
            _ => return Ok(()),
        };
        Err(Error::invalid(message).in_file(self.root_path()))
    }

    pub fn vectors(&self, role: TableRole, id: &str) -> Result<ObjectVectors> {
        Ok(self.stored_vectors(role, id)?.decoded(self.coding(role)?))
    }

    pub fn stored_vectors(&self, role: TableRole, id: &str) -> Result<ObjectVectors> {
        self.require_kind(PackageKind::Embedded)?;
        let (decoded, position) = self.locate(role, id)?;
        ObjectVectors::of(&decoded, position)
    }

    pub fn object(&self, role: TableRole, id: &str) -> Result<RawObject> {
        self.require_kind(PackageKind::Raw)?;
        let (decoded, position) = self.locate(role, id)?;
        Ok(RawObject::of(self, &decoded.batch, position))
    }

    /// How a table's stored values stand for its vectors.
    pub fn coding(&self, role: TableRole) -> Result<Coding> {
        if role == TableRole::ground_truth() {
            return Ok(Coding::Plain);
        }
        Coding::of(self.manifest(), role).in_file(self.root_path())
    }

    pub fn vectors_at(&self, role: TableRole, row: usize) -> Result<ObjectVectors> {
        self.require_kind(PackageKind::Embedded)?;
        require_object_table(role)?;
        let (decoded, position) = self.row_finder(role)?.find(row)?;
        Ok(ObjectVectors::of(&decoded, position)?.decoded(self.coding(role)?))
    }

    /// The batch that holds a row, and the row's position in it.
    pub fn batch_at(&self, role: TableRole, row: usize) -> Result<(RecordBatch, usize)> {
        require_object_table(role)?;
        let (decoded, position) = self.row_finder(role)?.find(row)?;
        Ok((decoded.batch.clone(), position))
    }

    pub fn object_at(&self, role: TableRole, row: usize) -> Result<RawObject> {
        self.require_kind(PackageKind::Raw)?;
        let (batch, position) = self.batch_at(role, row)?;
        Ok(RawObject::of(self, &batch, position))
    }

    pub fn take(&self, role: TableRole, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Table> {
        require_object_table(role)?;
        let mut table = Table { schema: self.manifest().table_schema(role), batches: Vec::new() };
        let mut pending = Vec::new();
        let mut bytes = 0;
        let mut rows = self.copy_rows(role, ids)?.into_iter().peekable();
        while let Some(row) = rows.next() {
            bytes += row_bytes(&row, 0);
            pending.push(row);
            if bytes >= TAKEN_BATCH_BYTES || rows.peek().is_none() {
                table.batches.push(arrow_select::concat::concat_batches(&table.schema, &std::mem::take(&mut pending))?);
                bytes = 0;
            }
        }
        Ok(table)
    }

    /// A batch of one row for each ID. The table is read in row order, so that no batch is decoded twice.
    fn copy_rows(&self, role: TableRole, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<RecordBatch>> {
        let finder = self.row_finder(role)?;
        let ids: Vec<_> = ids.into_iter().collect();
        let rows = ids.iter().map(|id| self.row_of(role, id.as_ref())).collect::<Result<Vec<_>>>()?;
        let mut reading_order: Vec<_> = (0..rows.len()).collect();
        reading_order.sort_unstable_by_key(|&place| rows[place]);

        let mut copies = vec![None; rows.len()];
        // The batch in hand and its rows. It is held here, since the cache may decline to keep a large one.
        let mut held: Option<(Arc<DecodedBatch>, Range<usize>)> = None;
        for place in reading_order {
            progress::check_cancelled()?;
            let row = rows[place];
            held.take_if(|(_, held_rows)| !held_rows.contains(&row));
            let (decoded, held_rows) = match &held {
                Some(batch) => batch,
                None => {
                    let (decoded, position) = finder.find(row)?;
                    let first_row = row - position;
                    let end_row = first_row + decoded.batch.num_rows();
                    held.insert((decoded, first_row..end_row))
                }
            };
            let position = row - held_rows.start;
            self.require_key(KeyedTable::Objects(role), &decoded.batch, position, ids[place].as_ref().as_bytes())?;
            // A copy, since a slice would keep a whole decompressed batch alive.
            let index = UInt64Array::from(vec![position as u64]);
            copies[place] = Some(arrow_select::take::take_record_batch(&decoded.batch, &index)?);
        }
        Ok(copies.into_iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use arrow_array::builder::{FixedSizeListBuilder, Int32Builder, ListBuilder};
    use arrow_array::{ArrayRef, StringArray};
    use arrow_schema::DataType;

    use super::*;
    use crate::format::rows::VectorColumn;
    use crate::storage::{MemoryStorage, PackageFiles};
    use crate::{Compression, DatasetPackage, Manifest, PackageSource, RuleCode, WriterOptions};

    const BASE: TableRole = TableRole::base();
    /// The rows of each batch of each shard.
    const SHARDS: [&[Range<usize>]; 4] = [&[0..1, 1..4], &[], &[4..6, 6..7, 7..11], &[11..12, 12..13]];
    const ROWS: usize = 13;

    /// IDs are in neither numeric nor byte order, and `1` is a prefix of others.
    fn id(row: usize) -> String {
        (row * 5 % ROWS).to_string()
    }

    /// One to three vectors of dimension 1, which no other row has.
    fn values(row: usize) -> Vec<i32> {
        (0..=row % 3).map(|vector| (row * 10 + vector) as i32).collect()
    }

    fn batch(rows: Range<usize>) -> RecordBatch {
        let mut vectors = ListBuilder::new(FixedSizeListBuilder::new(Int32Builder::new(), 1));
        for row in rows.clone() {
            for value in values(row) {
                vectors.values().values().append_value(value);
                vectors.values().append(true);
            }
            vectors.append(true);
        }
        let ids: ArrayRef = Arc::new(StringArray::from_iter_values(rows.map(id)));
        RecordBatch::try_from_iter([("object_id", ids), ("vectors", Arc::new(vectors.finish()))]).unwrap()
    }

    fn write(root: &Path, options: WriterOptions, shards: &[&[Range<usize>]]) {
        let manifest = Manifest::embedded("lookup", 1, &DataType::Int32, "chamfer").unwrap();
        let package = DatasetPackage::create(root, manifest, options.allowing(crate::Doubt::VectorsZero)).unwrap();
        for batches in shards {
            let appender = package.base_table().make_batched_writer().unwrap();
            for rows in *batches {
                appender.append_batch(&batch(rows.clone())).unwrap();
            }
        }
        package.finish().unwrap();
    }

    /// Calls `check` with a fresh reader of the same table: plain and compressed, local and in memory.
    fn for_each_reader(check: impl Fn(&DataReader)) {
        for compression in [Compression::None, Compression::Zstd] {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path().join("package");
            write(&root, WriterOptions::default().with_compression(compression), &SHARDS);
            check(&DataReader::open(&root).unwrap());
            check(&(&PackageFiles::new(MemoryStorage::copy_of(&root).unwrap())).to_reader().unwrap());
        }
    }

    #[test]
    fn a_row_is_found_by_number_without_the_id_index() {
        for_each_reader(|reader| {
            assert_eq!(reader.table_info(BASE).shards.len(), SHARDS.len());
            assert_eq!(reader.row_count(BASE).unwrap(), ROWS);
            // The second pass finds each batch in the cache.
            for row in (0..ROWS).rev().chain(0..ROWS) {
                assert_eq!(reader.vectors_at(BASE, row).unwrap().as_slice::<i32>().unwrap(), values(row));
            }
            assert_eq!(reader.vectors_at(BASE, ROWS).unwrap_err().kind(), ErrorKind::InvalidInput);
            assert!(!reader.is_indexed(BASE));
        });
    }

    #[test]
    fn an_id_is_found_in_any_shard_and_batch() {
        for_each_reader(|reader| {
            for row in 0..ROWS {
                assert_eq!(reader.row_of(BASE, &id(row)).unwrap(), row);
            }
            assert!(reader.is_indexed(BASE));
            for absent in ["", "01", "13"] {
                assert_eq!(reader.row_of(BASE, absent).unwrap_err().kind(), ErrorKind::UnknownId);
            }
            assert_eq!(reader.row_of(TableRole::query(), "1").unwrap_err().kind(), ErrorKind::UnknownId);
            assert_eq!(reader.row_of(TableRole::ground_truth(), "1").unwrap_err().kind(), ErrorKind::WrongType);
        });
    }

    #[test]
    fn take_returns_rows_in_the_order_of_the_ids() {
        for_each_reader(|reader| {
            let rows = [12, 0, 6, 3, 0];
            let table = reader.take(BASE, rows.map(id)).unwrap();
            assert_eq!(table.num_rows(), rows.len());
            let vectors = VectorColumn::of(&table.batches[0]).unwrap();
            for (position, row) in rows.into_iter().enumerate() {
                assert_eq!(object_ids(&table.batches[0]).value(position), id(row));
                assert_eq!(vectors.buffer(position).typed_data::<i32>(), values(row));
            }
        });
    }

    #[test]
    fn an_id_in_two_shards_is_an_error_that_names_the_second() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("package");
        write(&root, WriterOptions::default().with_validate(false), &[&[0..2, 2..3], &[3..4, 1..2]]);
        let error = DataReader::open(&root).unwrap().row_of(BASE, &id(0)).unwrap_err();
        assert_eq!(error.code(), Some(RuleCode::IdDuplicate));
        assert!(error.path().unwrap().ends_with("base/part-00001.arrow"), "{error}");
    }
}
