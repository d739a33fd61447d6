//! Objects by ID.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::RecordBatch;

use super::keyed_rows::KeyedRows;
use super::row_finder::{DecodedBatch, RowFinder};
use super::{DataReader, ObjectVectors, RawObject, payloads};
use crate::error::{Error, ErrorKind, InFile, Notice, Result};
use crate::format::index::{INDEX, KeyedTable};
use crate::format::rows::object_ids;
use crate::format::{PackageKind, TableRole};
use crate::index::KeyIndex;
use crate::text::quoted;

/// The payloads of this many objects are fetched together.
const OBJECTS_FETCHED_TOGETHER: usize = 256;

fn require_object_table(role: TableRole) -> Result<()> {
    if role == TableRole::ground_truth() {
        return Err(Error::new(ErrorKind::WrongType, "ground_truth holds judgments, not objects; use qrels()"));
    }
    Ok(())
}

/// An object of either kind of package. An Embedded object's values are as they are stored.
#[derive(Debug)]
pub(crate) enum FoundObject {
    Raw(RawObject),
    Embedded(String, ObjectVectors),
}

impl DataReader {
    pub(super) fn objects(&self, role: TableRole) -> Result<&KeyedRows> {
        require_object_table(role)?;
        self.keyed_rows(KeyedTable::Objects(role))
    }

    /// Whether the stored index is current for any shard of a table. It reads no shard.
    pub(super) fn uses_index(&self, role: TableRole) -> Result<bool> {
        Ok(self.contents().side_table(&INDEX)?.covers_any_in(role.name()))
    }

    /// Refuses a package of the other kind.
    pub fn require_kind(&self, kind: PackageKind) -> Result<()> {
        let message = match (self.manifest().package_kind(), kind) {
            (PackageKind::Raw, PackageKind::Embedded) => "is a Raw package, which holds no vectors; embed it first",
            (PackageKind::Embedded, PackageKind::Raw) => "is an Embedded package, which holds vectors and no content",
            _ => return Ok(()),
        };
        Err(Error::invalid(message).in_file(self.root_path()))
    }

    /// Does the slow work of a table's first lookup. Returns a warning if a stored index could not spare it.
    pub fn prepare_lookups(&self, role: TableRole) -> Result<Option<Notice>> {
        self.objects(role)?.prepare()?;
        self.index_warning()
    }

    /// A table's IDs, numbered by row. The first call reads them all.
    pub fn id_index(&self, role: TableRole) -> Result<&KeyIndex> {
        self.objects(role)?.all_ids()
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

    /// Calls `visit` with each ID in row order. On a server, they are taken from the index or fetched once.
    pub fn visit_ids_cheaply(&self, role: TableRole, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        if !self.files().reads_are_costly() {
            return self.visit_ids(role, visit);
        }
        let ids = self.id_index(role)?;
        ids.numbers().try_for_each(|row| visit(ids.text(row)))
    }

    /// The row and ID of each object that is wanted, in order.
    pub(super) fn rows_where(&self, role: TableRole, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(usize, &str)>> {
        let ids = self.id_index(role)?;
        Ok(ids.numbers().map(|row| (row, ids.text(row))).filter(|(_, id)| is_wanted(id)).collect())
    }

    /// Calls `visit` with each wanted object of a Raw table, in order. A server is asked only for these, and for
    /// many objects' payloads at once.
    pub fn visit_wanted_objects(
        &self,
        role: TableRole,
        is_wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(RawObject) -> Result<()>,
    ) -> Result<()> {
        for wanted in self.rows_where(role, is_wanted)?.chunks(OBJECTS_FETCHED_TOGETHER) {
            let mut objects = Vec::new();
            self.objects(role)?.visit_rows(wanted, |_, decoded, position| {
                objects.push(RawObject::of(self, &decoded.batch, position));
                Ok(())
            })?;
            let uris = objects.iter().flat_map(|object| &object.components).map(|part| part.payload_uri.clone());
            let uris: Vec<_> = uris.collect();
            payloads::fetch_packed(self.files(), &uris, || self.keyed_rows(KeyedTable::Packs))?;
            let mut later = &uris[..];
            for object in objects {
                self.files().read_ahead(&mut later.iter().map(String::as_str));
                later = &later[object.components.len()..];
                visit(object)?;
            }
        }
        Ok(())
    }

    /// Calls `visit` with each of `ids` that the table has, and perhaps with others. It reads no indexed shard.
    pub fn visit_present_ids(&self, role: TableRole, ids: &HashSet<&str>, mut visit: impl FnMut(&str)) -> Result<()> {
        if self.uses_index(role)? {
            let keys = ids.iter().map(|id| (id.as_bytes(), *id)).collect();
            return self.objects(role)?.find_each(keys, |id, _| visit(id));
        }
        self.visit_ids(role, |id| {
            visit(id);
            Ok(())
        })
    }

    /// The row of an ID, if the table has it.
    pub(crate) fn find_row(&self, role: TableRole, id: &str) -> Result<Option<usize>> {
        Ok(self.objects(role)?.find(id.as_bytes())?.map(|(row, _)| row))
    }

    /// Whether a lookup finds a row that has this ID or packed payload's digest.
    pub(crate) fn finds_key(&self, table: KeyedTable, key: &[u8]) -> Result<bool> {
        let rows = self.keyed_rows(table)?;
        Ok(rows.find(key)?.map(|(row, _)| rows.read(row, key)).transpose()?.is_some())
    }

    /// The row of an ID, counted from 0 across shards.
    pub fn row_of(&self, role: TableRole, id: &str) -> Result<usize> {
        let unknown = || Error::new(ErrorKind::UnknownId, format!("{role} has no object {}", quoted(id)));
        self.find_row(role, id)?.ok_or_else(unknown)
    }

    /// The batch that holds an object, and its position there.
    fn locate(&self, role: TableRole, id: &str) -> Result<(Arc<DecodedBatch>, usize)> {
        self.objects(role)?.read(self.row_of(role, id)?, id.as_bytes())
    }

    fn found_object(&self, (decoded, position): (Arc<DecodedBatch>, usize)) -> Result<FoundObject> {
        if self.manifest().package_kind() == PackageKind::Raw {
            return Ok(FoundObject::Raw(RawObject::of(self, &decoded.batch, position)));
        }
        let id = object_ids(&decoded.batch).value(position);
        Ok(FoundObject::Embedded(id.into(), ObjectVectors::of(&decoded, position)?))
    }

    pub(crate) fn find_object(&self, role: TableRole, id: &str) -> Result<Option<FoundObject>> {
        let Some(row) = self.find_row(role, id)? else { return Ok(None) };
        self.found_object(self.objects(role)?.read(row, id.as_bytes())?).map(Some)
    }

    /// A table's first object. No later shard is read.
    pub(crate) fn first_object(&self, role: TableRole) -> Result<Option<FoundObject>> {
        require_object_table(role)?;
        let first_in = |rows: &RowFinder| (rows.row_count() > 0).then(|| self.found_object(rows.find(0)?)).transpose();
        if self.has_index()? {
            return first_in(&self.objects(role)?.rows);
        }
        for shard in self.checked_shards(role)? {
            let rows = RowFinder::new(self.files(), vec![shard], self.manifest().table_schema(role), vec![None])?;
            if let Some(object) = first_in(&rows)? {
                return Ok(Some(object));
            }
        }
        Ok(None)
    }

    /// An object's vectors. Quantised vectors are decoded, to float32.
    pub fn vectors(&self, role: TableRole, id: &str) -> Result<ObjectVectors> {
        self.stored_vectors(role, id)?.decoded(self.codec(role)?).in_file(self.root_path())
    }

    /// An object's values as they are stored: in a quantised table, its codes.
    pub fn stored_vectors(&self, role: TableRole, id: &str) -> Result<ObjectVectors> {
        self.require_kind(PackageKind::Embedded)?;
        let (decoded, position) = self.locate(role, id)?;
        ObjectVectors::of(&decoded, position)
    }

    /// The decoded vectors in a row, counted from 0 across shards.
    pub fn vectors_at(&self, role: TableRole, row: usize) -> Result<ObjectVectors> {
        self.require_kind(PackageKind::Embedded)?;
        let (decoded, position) = self.objects(role)?.rows.find(row)?;
        ObjectVectors::of(&decoded, position)?.decoded(self.codec(role)?).in_file(self.root_path())
    }

    /// An object of a Raw package.
    pub fn object(&self, role: TableRole, id: &str) -> Result<RawObject> {
        self.require_kind(PackageKind::Raw)?;
        let (decoded, position) = self.locate(role, id)?;
        Ok(RawObject::of(self, &decoded.batch, position))
    }

    /// The Raw object in a row, counted from 0 across shards.
    pub fn object_at(&self, role: TableRole, row: usize) -> Result<RawObject> {
        self.require_kind(PackageKind::Raw)?;
        let (batch, position) = self.batch_at(role, row)?;
        Ok(RawObject::of(self, &batch, position))
    }

    /// The batch that holds a row, and the row's position in it.
    pub fn batch_at(&self, role: TableRole, row: usize) -> Result<(RecordBatch, usize)> {
        let (decoded, position) = self.objects(role)?.rows.find(row)?;
        Ok((decoded.batch.clone(), position))
    }
}
